apiVersion: v1
kind: Service
metadata:
  name: {{ include "headsmith.name" . }}
  labels: {{- include "headsmith.labels" (list . "orchestrator") | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "headsmith.selector" (list . "orchestrator") | nindent 4 }}
  ports: [{name: grpc, port: {{ .Values.service.port }}, targetPort: grpc}]
{{- range $component, $_ := include "headsmith.calls" . | fromYaml }}
---
# Headless, because a virtual address would pin all of a caller's HTTP/2 calls to one replica.
apiVersion: v1
kind: Service
metadata: {{- include "headsmith.metadata" (list $ $component) | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "headsmith.selector" (list $ $component) | nindent 4 }}
  ports: [{name: grpc, port: 50051, targetPort: grpc}]
{{- end }}
