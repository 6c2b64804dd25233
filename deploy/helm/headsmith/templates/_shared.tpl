{{/* The templates that take a list want the root context and a component's name. */}}

{{/* Short enough to leave room for the longest suffix in a 63-character name. */}}
{{- define "headsmith.name" -}}
{{ ternary .Release.Name (printf "%s-headsmith" .Release.Name) (contains "headsmith" .Release.Name) | trunc 42 | trimSuffix "-" }}
{{- end }}

{{/* The one name that every server's certificate is checked for. */}}
{{- define "headsmith.host" -}}
{{ include "headsmith.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "headsmith.tlsSecret" -}}
{{ .Values.security.tlsSecret | default (printf "%s-tls" (include "headsmith.name" .)) }}
{{- end }}

{{- define "headsmith.tokenSecret" -}}
{{ .Values.security.tokenSecret | default (printf "%s-token" (include "headsmith.name" .)) }}
{{- end }}

{{/* Every server, and the servers that it calls. Flags and network policies both follow from this. */}}
{{- define "headsmith.calls" -}}
orchestrator: [geometry, rendermap, color]
geometry: []
{{- if .Values.triton.enabled }}
rendermap: [triton]
color: [triton]
triton: []
{{- else }}
rendermap: []
color: []
{{- end }}
{{- end }}

{{/* A headless Service's name has a record for each ready replica, and callers go round them all. */}}
{{- define "headsmith.address" -}}
{{- $ := first . -}}
{{ include "headsmith.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc:50051
{{- end }}

{{- define "headsmith.selector" -}}
app.kubernetes.io/name: headsmith
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "headsmith.labels" -}}
{{- $ := first . -}}
{{ include "headsmith.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{- define "headsmith.metadata" -}}
name: {{ include "headsmith.name" (first .) }}-{{ last . }}
labels: {{- include "headsmith.labels" . | nindent 2 }}
{{- end }}

{{/* What every pod has, up to its containers. It meets the `restricted` Pod Security Standard. */}}
{{- define "headsmith.pod" -}}
{{- $ := first . }}
{{- $component := last . }}
{{- $values := index $.Values $component -}}
automountServiceAccountToken: false
{{- /* A Service called headsmith would otherwise set variables that begin with HEADSMITH_. */}}
enableServiceLinks: false
imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- if not $.Values.security.insecure }}
  - name: credentials
    projected:
      defaultMode: 0440
      sources:
        - secret:
            name: {{ include "headsmith.tlsSecret" $ }}
            items:
              - {key: ca.crt, path: ca.crt}
              {{- if ne $component "crowd" }}
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
              {{- end }}
        {{- if ne $component "triton" }}
        - secret:
            name: {{ include "headsmith.tokenSecret" $ }}
            items: [{key: token, path: token}]
        {{- end }}
  {{- end }}
  {{- with $.Values.pack.volume }}
  - {{ merge (dict "name" "pack") . | toJson }}
  {{- end }}
{{- end }}

{{/* What every container has, ending in its mounts. */}}
{{- define "headsmith.container" -}}
{{- $ := first . }}
{{- $component := last . }}
{{- $values := index $.Values $component }}
{{- $resources := deepCopy $values.resources }}
{{- if $values.gpus }}
{{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" $values.gpus)) }}
{{- end -}}
name: {{ $component }}
image: "{{ $values.repository | default $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
imagePullPolicy: {{ $.Values.image.pullPolicy }}
resources: {{ toJson $resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- if ne $component "triton" }}
env:
  {{- if $.Values.security.insecure }}
  - {name: HEADSMITH_INSECURE, value: "1"}
  {{- else }}
  - {name: HEADSMITH_TOKEN_FILE, value: /credentials/token}
  - {name: HEADSMITH_TLS_CA, value: /credentials/ca.crt}
  - {name: HEADSMITH_TLS_SERVER_NAME, value: {{ include "headsmith.host" $ }}}
  {{- if ne $component "crowd" }}
  - {name: HEADSMITH_TLS_CERT, value: /credentials/tls.crt}
  - {name: HEADSMITH_TLS_KEY, value: /credentials/tls.key}
  {{- end }}
  {{- /* Artists hold the token, so the stages behind the orchestrator ask for a certificate too. */}}
  {{- if not (has $component (list "crowd" "orchestrator")) }}
  - {name: HEADSMITH_TLS_CLIENT_CA, value: /credentials/ca.crt}
  {{- end }}
  {{- end }}
{{- end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- if not $.Values.security.insecure }}
  - {name: credentials, mountPath: /credentials, readOnly: true}
  {{- end }}
  {{- if $.Values.pack.volume }}
  - {name: pack, mountPath: /pack, subPath: {{ quote $.Values.pack.subPath }}, readOnly: true}
  {{- end }}
{{- end }}
