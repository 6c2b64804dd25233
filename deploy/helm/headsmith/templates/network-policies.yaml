{{- if .Values.networkPolicy.enabled }}
{{- $calls := include "headsmith.calls" . | fromYaml | merge (dict "crowd" (list "orchestrator")) }}
{{- range $component, $callees := $calls }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "headsmith.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "headsmith.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $caller, $theirs := $calls }}
    {{- if has $component $theirs }}
    - ports: [{port: 50051}]
      from:
        - podSelector:
            matchLabels: {{- include "headsmith.selector" (list $ $caller) | nindent 14 }}
    {{- end }}
    {{- end }}
    {{- /* A rule with no peers would admit everyone, so an empty list leaves its rule out. */}}
    {{- if and (eq $component "orchestrator") $.Values.networkPolicy.clients }}
    - ports: [{port: 50051}]
      from: {{ toJson $.Values.networkPolicy.clients }}
    {{- end }}
    {{- if and (ne $component "crowd") $.Values.networkPolicy.scrapers }}
    - ports: [{port: 9464}]
      from: {{ toJson $.Values.networkPolicy.scrapers }}
    {{- end }}
  egress:
    {{- range $callees }}
    - ports: [{port: 50051}]
      to:
        - podSelector:
            matchLabels: {{- include "headsmith.selector" (list $ .) | nindent 14 }}
    {{- end }}
    {{- /* To any address, because clusters differ in where DNS runs. */}}
    {{- if $callees }}
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- end }}
{{- end }}
{{- end }}
