apiVersion: 1
providers:
  - name: svmtree
    type: file
    options:
      path: /etc/grafana/dashboards
