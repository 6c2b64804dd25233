# Expects the scrape job `headsmith`, with a `component` label on each target, as the chart and the Compose file set.
groups:
  - name: headsmith
    rules:
      - alert: HeadsmithMissing
        expr: absent(headsmith_ready{service="orchestrator"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No orchestrator is reporting, so no head can be made.

      - alert: HeadsmithReplicaDown
        expr: up{job="headsmith"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.component }} replica {{ $labels.instance }} does not answer.

      - alert: HeadsmithNotReady
        expr: max by (namespace, service) (headsmith_ready) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.service }} replica is ready. Its log says why; Triton may lack this pack's models.

      # A caller's mistakes, cancellations and honest back-pressure are not the server's errors.
      - alert: HeadsmithErrors
        expr: |
          sum by (namespace, service) (
            rate(headsmith_requests_total{code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DEADLINE_EXCEEDED|DATA_LOSS"}[5m])
          ) / sum by (namespace, service) (rate(headsmith_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.service }} fail."

      - alert: HeadsmithOverloaded
        expr: |
          sum by (namespace, service) (rate(headsmith_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (namespace, service) (rate(headsmith_requests_total[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} turns away {{ $value | humanizePercentage }} of calls. Add replicas."

      - alert: HeadsmithSlow
        expr: |
          histogram_quantile(0.99,
            sum by (namespace, le) (rate(headsmith_request_seconds_bucket{method="GenerateHead"}[5m]))
          ) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One head in a hundred takes over 30 s.

      - alert: HeadsmithMixedPacks
        expr: count by (namespace) (count by (namespace, digest) (headsmith_pack_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas hold {{ $value }} different packs, and refuse each other's heads. A rollout may be stuck.

      - alert: HeadsmithRefusedCredentials
        expr: sum by (namespace, service) (rate(headsmith_requests_total{code="UNAUTHENTICATED"}[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls to {{ $labels.service }} keep coming with a missing or wrong token.

      - alert: HeadsmithTritonFailing
        expr: sum by (namespace, model) (rate(nv_inference_request_failure{job="headsmith"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Triton keeps failing requests for {{ $labels.model }}.
