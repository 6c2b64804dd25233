apiVersion: 1
providers:
  - {name: headsmith, type: file, options: {path: /etc/grafana/dashboards}}
