{{- define "headsmith.crowdJob" }}
{{- $this := list . "crowd" }}
{{- $crowd := .Values.crowd -}}
completionMode: Indexed
completions: {{ $crowd.shards }}
{{- /* A shard that runs again skips the heads that it has made. */}}
backoffLimitPerIndex: 4
podFailurePolicy:
  rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]
template:
  metadata:
    labels: {{- include "headsmith.selector" $this | nindent 6 }}
    annotations: {headsmith/cast: {{ print $crowd.spec $crowd.roster | sha256sum | quote }}}
  spec:
    restartPolicy: Never
    {{- include "headsmith.pod" $this | nindent 4 }}
      - {{ merge (dict "name" "output") $crowd.volume | toJson }}
      - {name: cast, configMap: {name: {{ include "headsmith.name" . }}-crowd}}
    containers:
      - {{- include "headsmith.container" $this | nindent 8 }}
          - {name: output, mountPath: /output}
          - {name: cast, mountPath: /cast, readOnly: true}
        args:
          - crowd
          - --output=/output/{{ $crowd.folder }}
          - --shard=$(JOB_COMPLETION_INDEX)/{{ $crowd.shards }}
          - --server={{ include "headsmith.address" (list . "orchestrator") }}
          {{- if .Values.pack.volume }}
          - --pack=/pack
          {{- end }}
          {{- if $crowd.spec }}
          - --spec=/cast/crowd.toml
          {{- end }}
          {{- if $crowd.roster }}
          - --roster=/cast/cast.csv
          {{- end }}
          {{- range $crowd.flags }}
          - {{ toString . | quote }}
          {{- end }}
{{- end }}

{{- if .Values.crowd.enabled }}
{{- if not .Values.crowd.volume }}
{{- fail "crowd.volume must say where the heads go, such as {persistentVolumeClaim: {claimName: heads}}" }}
{{- end }}
{{- $job := include "headsmith.crowdJob" . }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "headsmith.metadata" (list . "crowd") | nindent 2 }}
# As bytes, so that a roster arrives as it was saved.
binaryData:
  crowd.toml: {{ b64enc .Values.crowd.spec | quote }}
  cast.csv: {{ b64enc .Values.crowd.roster | quote }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so another crowd gets another name.
  name: {{ include "headsmith.name" . }}-crowd-{{ sha256sum $job | trunc 8 }}
  labels: {{- include "headsmith.labels" (list . "crowd") | nindent 4 }}
spec:
  parallelism: {{ .Values.crowd.parallelism }}
  {{- $job | nindent 2 }}
{{- end }}
