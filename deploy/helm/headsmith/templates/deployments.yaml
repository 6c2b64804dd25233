{{- $noticeSeconds := 5 }}
{{- range $component, $callees := include "headsmith.calls" . | fromYaml }}
{{- $this := list $ $component }}
{{- $values := index $.Values $component }}
{{- $isTriton := eq $component "triton" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "headsmith.metadata" $this | nindent 2 }}
spec:
  {{- if le (int $values.autoscaling.maxReplicas) (int $values.replicas) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "headsmith.selector" $this | nindent 6 }}
  strategy:
    {{- if $values.gpus }}
    {{- /* A further pod would wait for a GPU that only an old one can free. */}}
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels: {{- include "headsmith.labels" $this | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds $noticeSeconds $noticeSeconds }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "headsmith.selector" $this | nindent 14 }}
      {{- include "headsmith.pod" $this | nindent 6 }}
        {{- if $isTriton }}
        {{- /* The default, 64 MB, is too small for Triton's Python backend. */}}
        - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        {{- end }}
      containers:
        - {{- include "headsmith.container" $this | nindent 10 }}
            {{- if $isTriton }}
            - {name: shared-memory, mountPath: /dev/shm}
            {{- end }}
          {{- /* Callers need a moment to learn that the pod is leaving. */}}
          lifecycle:
            preStop: {sleep: {seconds: {{ $noticeSeconds }}}}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          {{- if $isTriton }}
          args:
            - tritonserver
            - --model-repository={{ if $.Values.pack.volume }}/pack{{ else }}/models{{ end }}
            - --allow-http=false
            - --grpc-address=0.0.0.0
            - --grpc-port=50051
            - --metrics-address=0.0.0.0
            - --metrics-port=9464
            - --exit-timeout-secs={{ $.Values.drainSeconds }}
            {{- /* Callers look a name up again, and so find new replicas, only when a connection closes. */}}
            - --grpc-max-connection-age=60000
            {{- if not $values.gpus }}
            - --model-config-name=cpu
            - --allow-gpu-metrics=false
            {{- end }}
            {{- if not $.Values.security.insecure }}
            - --grpc-use-ssl=true
            - --grpc-use-ssl-mutual=true
            - --grpc-server-cert=/credentials/tls.crt
            - --grpc-server-key=/credentials/tls.key
            - --grpc-root-cert=/credentials/ca.crt
            {{- end }}
          {{- /* The kubelet cannot probe gRPC over TLS, and Triton's HTTP health would open inference to all.
                 Triton opens its metrics only once every model is loaded and warm, and exits if one fails. */}}
          startupProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 5, failureThreshold: 120}
          readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 20, timeoutSeconds: 10}
          {{- else }}
            - {name: health, containerPort: 50050}
          args:
            - serve
            - {{ $component }}
            - --host=0.0.0.0
            - --port=50051
            - --metrics-port=9464
            - --health-port=50050
            - --workers={{ $values.workers }}
            - --queue={{ $values.queue }}
            - --drain-seconds={{ $.Values.drainSeconds }}
            {{- if $.Values.pack.volume }}
            - --pack=/pack
            {{- end }}
            {{- range $callees }}
            - --{{ . }}={{ include "headsmith.address" (list $ .) }}
            {{- end }}
          {{- /* The health port is plaintext, for the kubelet, and serves nothing else. */}}
          startupProbe: {grpc: {port: 50050, service: liveness}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90}
          readinessProbe: {grpc: {port: 50050}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {grpc: {port: 50050, service: liveness}, periodSeconds: 20, timeoutSeconds: 10}
          {{- end }}
{{- end }}
