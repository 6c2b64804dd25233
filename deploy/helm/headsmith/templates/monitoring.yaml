{{- if .Values.monitoring.operator }}
{{- $labels := include "headsmith.labels" (list . "monitoring") | fromYaml | merge (deepCopy .Values.monitoring.labels) }}
---
# Not a ServiceMonitor, whose own `service` label would displace that of the metrics.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "headsmith.name" . }}
  labels: {{ toJson $labels }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: headsmith, app.kubernetes.io/instance: {{ quote .Release.Name }}}
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_container_name], targetLabel: component, action: replace}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "headsmith.name" . }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "headsmith.metadata" (list . "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  headsmith.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
