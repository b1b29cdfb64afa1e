# Needs PostgreSQL and two Secrets; docs/operations.md shows how to make them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - serve.yaml
  - train.yaml

patches:
  - path: pod.patch.yaml
    target: {kind: Deployment}

labels:
  - pairs: {app.kubernetes.io/name: svmtree}
    includeSelectors: true

images:
  # Point this at the image that you built and pushed.
  - name: svmtree
    newName: registry.example.com/svmtree
    newTag: v0.1.0
