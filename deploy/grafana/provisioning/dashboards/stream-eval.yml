apiVersion: 1
providers:
  - name: stream-eval
    folder: stream-eval
    type: file
    options:
      path: /etc/grafana/dashboards
