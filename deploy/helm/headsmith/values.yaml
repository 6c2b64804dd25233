image:
  repository: headsmith
  # Empty means the chart's appVersion, for Triton's image too.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

security:
  # Waives TLS and the token, as behind a service mesh that does both.
  insecure: false
  # A Secret with the key `token`. Empty makes one, which upgrades keep.
  tokenSecret: ""
  # A Secret with `tls.crt`, `tls.key` and `ca.crt`, from a private authority. The certificate must be good for both
  # servers and clients, and name the orchestrator's Service as NAME.NAMESPACE.svc. Empty makes one, which upgrades keep.
  tlsSecret: ""
  # Further names and addresses for the certificate that the chart makes: those that artists' machines dial.
  hosts: []
  addresses: []
  certificateDays: 730

# A studio's own pack. With no volume, the images' default pack is served.
pack:
  # Any volume source, such as {persistentVolumeClaim: {claimName: packs}}. It is mounted read-only in every pod.
  volume: {}
  # The pack's folder within the volume.
  subPath: ""

# How callers reach the orchestrator.
service:
  type: ClusterIP
  port: 50051
  annotations: {}

# How long a pod that is told to stop goes on with the calls that it has admitted.
drainSeconds: 25

# For each server: `workers` calls are computed at once, `queue` more wait, and the rest are told to back off.
# `replicas` is the least number while `autoscaling.maxReplicas` is greater, and else the number.
orchestrator:
  replicas: 2
  workers: 2
  queue: 8
  resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 6Gi}}
  autoscaling: &autoscaling
    maxReplicas: 10
    metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  nodeSelector: {}
  tolerations: []

geometry:
  replicas: 2
  workers: 2
  queue: 8
  resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
  autoscaling: *autoscaling
  nodeSelector: {}
  tolerations: []

rendermap:
  replicas: 2
  workers: 2
  queue: 8
  resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 4Gi}}
  autoscaling: *autoscaling
  nodeSelector: {}
  tolerations: []

color:
  replicas: 2
  workers: 2
  queue: 8
  resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 4Gi}}
  autoscaling: *autoscaling
  nodeSelector: {}
  tolerations: []

triton:
  # Without Triton, the render-map and colour stages run their networks themselves, on the CPU.
  enabled: true
  repository: headsmith-triton
  # For each replica. 0 runs the CPU configuration.
  gpus: 1
  replicas: 2
  resources: {requests: {cpu: "1", memory: 3Gi}, limits: {memory: 8Gi}}
  # CPU use says little about a GPU. To scale on Triton's own metrics, serve them through an adapter and list them here.
  autoscaling:
    <<: *autoscaling
    maxReplicas: 0
  nodeSelector: {}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

# Each list holds NetworkPolicy peers. An empty one admits no one.
networkPolicy:
  enabled: true
  # Who may call the orchestrator. Add an ipBlock for machines outside the cluster.
  clients: [{podSelector: {}}]
  # Who may read the metrics, which need no token.
  scrapers: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]

monitoring:
  # A PodMonitor and the alert rules. Needs the Prometheus Operator.
  operator: false
  # The labels by which the operator selects them.
  labels: {}
  # The dashboard, as a ConfigMap for Grafana's sidecar.
  dashboard: false

# An Indexed Job that makes a crowd, a shard a pod.
crowd:
  enabled: false
  shards: 8
  parallelism: 4
  # Flags of `headsmith crowd`, such as ["-n", "2000", "--seed=7"].
  flags: []
  # The content of a spec or a roster: use --set-file.
  spec: ""
  roster: ""
  # A volume source that every shard can write to at once, and the crowd's folder in it.
  volume: {}
  folder: crowd
  resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
  nodeSelector: {}
  tolerations: []
