# A job whose pod goes away is run again, so training needs no disruption budget.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: svmtree-train
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: train}
  template:
    metadata:
      labels: {app.kubernetes.io/component: train}
    spec:
      containers:
        - name: server
          args:
            - --role=train
            - --grpc-addr=127.0.0.1:50051 # nobody calls a worker
            - --train-memory=2GiB
          env:
            - {name: GOMEMLIMIT, value: 7GiB}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            # The solver uses as many cores as the limit gives it.
            limits: {cpu: "4", memory: 8Gi}
