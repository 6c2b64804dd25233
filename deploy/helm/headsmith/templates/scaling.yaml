{{- range $component, $_ := include "headsmith.calls" . | fromYaml }}
{{- $this := list $ $component }}
{{- $values := index $.Values $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "headsmith.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "headsmith.selector" $this | nindent 6 }}
{{- if gt (int $values.autoscaling.maxReplicas) (int $values.replicas) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "headsmith.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "headsmith.name" $ }}-{{ $component }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics: {{ toJson $values.autoscaling.metrics }}
{{- end }}
{{- end }}
