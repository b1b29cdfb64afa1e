apiVersion: apps/v1
kind: Deployment
metadata:
  name: svmtree-serve
spec:
  replicas: 2
  # gRPC clients look the Service up at most every 30 seconds. A faster rollout
  # could replace every pod that they know of.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: serve}
  template:
    metadata:
      labels: {app.kubernetes.io/component: serve}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: serve}
      containers:
        - name: server
          args:
            - --role=serve
            - --rest-addr=:8080
            - --drain-delay=5s
            - --token-file=/run/secrets/svmtree/token
            - --classify-token-file=/run/secrets/svmtree/classify-token
            - --tls-cert=/run/secrets/tls/tls.crt
            - --tls-key=/run/secrets/tls/tls.key
          env:
            - {name: GOMEMLIMIT, value: 3500MiB}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: rest, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: tokens, mountPath: /run/secrets/svmtree, readOnly: true}
            - {name: tls, mountPath: /run/secrets/tls, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: svmtree}
        - name: tls
          secret: {secretName: svmtree-tls}
---
apiVersion: v1
kind: Service
metadata:
  name: svmtree
spec:
  # Headless: a gRPC client keeps one connection, so a virtual IP would pin it
  # to one pod. This way it sees them all and can balance its calls.
  clusterIP: None
  selector: {app.kubernetes.io/component: serve}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: rest, port: 8080, targetPort: rest, appProtocol: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: svmtree-serve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: serve}
