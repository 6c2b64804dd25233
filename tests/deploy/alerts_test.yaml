# For `promtool test rules`. Each alert fires on its fault, and beside it a healthy series stays silent.
rule_files: [../../deploy/helm/headsmith/files/alerts.yaml]
tests:
  - name: a replica dies, and then the orchestrator's metrics are gone
    interval: 1m
    input_series:
      - {series: 'up{job="headsmith", component="color", instance="a"}', values: "1 0x20"}
      - {series: 'up{job="headsmith", component="color", instance="b"}', values: "1x21"}
      - {series: 'up{job="other", instance="c"}', values: "0x21"}
      - {series: 'headsmith_ready{service="orchestrator"}', values: "1x7 stale"}
    alert_rule_test:
      - {alertname: HeadsmithReplicaDown, eval_time: 4m}
      - alertname: HeadsmithReplicaDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: headsmith, component: color, instance: a}
            exp_annotations: {summary: The color replica a does not answer.}
      - {alertname: HeadsmithMissing, eval_time: 7m}
      - alertname: HeadsmithMissing
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical, service: orchestrator}
            exp_annotations: {summary: "No orchestrator is reporting, so no head can be made."}

  - name: one ready replica is enough
    interval: 1m
    input_series:
      - {series: 'headsmith_ready{service="color", instance="a"}', values: "0x10"}
      - {series: 'headsmith_ready{service="color", instance="b"}', values: "1x10"}
      - {series: 'headsmith_ready{service="rendermap", instance="c"}', values: "0x10"}
    alert_rule_test:
      - alertname: HeadsmithNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, service: rendermap}
            exp_annotations:
              summary: No rendermap replica is ready. Its log says why; Triton may lack this pack's models.

  - name: failures, back-pressure, wrong tokens and callers' mistakes are told apart
    interval: 1m
    input_series:
      - {series: 'headsmith_requests_total{service="color", code="OK"}', values: "0+54x30"}
      - {series: 'headsmith_requests_total{service="color", code="INTERNAL"}', values: "0+6x30"}
      - {series: 'headsmith_requests_total{service="geometry", code="OK"}', values: "0+30x30"}
      - {series: 'headsmith_requests_total{service="geometry", code="RESOURCE_EXHAUSTED"}', values: "0+30x30"}
      - {series: 'headsmith_requests_total{service="orchestrator", code="INVALID_ARGUMENT"}', values: "0+60x30"}
      - {series: 'headsmith_requests_total{service="orchestrator", code="CANCELLED"}', values: "0+60x30"}
      - {series: 'headsmith_requests_total{service="orchestrator", code="UNAUTHENTICATED"}', values: "0+60x30"}
    alert_rule_test:
      - alertname: HeadsmithErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, service: color}
            exp_annotations: {summary: 10% of calls to color fail.}
      - alertname: HeadsmithOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: geometry}
            exp_annotations: {summary: geometry turns away 50% of calls. Add replicas.}
      - alertname: HeadsmithRefusedCredentials
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: orchestrator}
            exp_annotations: {summary: Calls to orchestrator keep coming with a missing or wrong token.}

  - name: slow heads
    interval: 1m
    input_series:
      - {series: 'headsmith_request_seconds_bucket{namespace="slow", method="GenerateHead", le="30"}', values: "0+90x30"}
      - {series: 'headsmith_request_seconds_bucket{namespace="slow", method="GenerateHead", le="60"}', values: "0+100x30"}
      - {series: 'headsmith_request_seconds_bucket{namespace="slow", method="GenerateHead", le="+Inf"}', values: "0+100x30"}
      - {series: 'headsmith_request_seconds_bucket{namespace="quick", method="GenerateHead", le="30"}', values: "0+100x30"}
      - {series: 'headsmith_request_seconds_bucket{namespace="quick", method="GenerateHead", le="+Inf"}', values: "0+100x30"}
    alert_rule_test:
      - alertname: HeadsmithSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: slow}
            exp_annotations: {summary: One head in a hundred takes over 30 s.}

  - name: a rollout that ends is no fault, and one that sticks is
    interval: 1m
    input_series:
      - {series: 'headsmith_pack_info{namespace="ended", digest="old"}', values: "1x5 stale"}
      - {series: 'headsmith_pack_info{namespace="ended", digest="new"}', values: "1x30"}
      - {series: 'headsmith_pack_info{namespace="stuck", digest="old"}', values: "1x30"}
      - {series: 'headsmith_pack_info{namespace="stuck", digest="new"}', values: "1x30"}
    alert_rule_test:
      - alertname: HeadsmithMixedPacks
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: stuck}
            exp_annotations:
              summary: Replicas hold 2 different packs, and refuse each other's heads. A rollout may be stuck.

  - name: Triton fails one model
    interval: 1m
    input_series:
      - {series: 'nv_inference_request_failure{job="headsmith", model="color"}', values: "0+30x30"}
      - {series: 'nv_inference_request_failure{job="headsmith", model="rendermap"}', values: "3x30"}
    alert_rule_test:
      - alertname: HeadsmithTritonFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, model: color}
            exp_annotations: {summary: Triton keeps failing requests for color.}
