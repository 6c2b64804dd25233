# The separate services on one machine. Only the orchestrator is published, on loopback and behind a token, and the
# rest share a network with no way out; that is why TLS is waived. To serve other machines, use the chart.
name: headsmith

x-locked-down: &locked-down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s
  networks: [stages]

x-stage: &stage
  <<: *locked-down
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    HEADSMITH_TOKEN: ${HEADSMITH_TOKEN:?choose a token of 16 characters or more}
    HEADSMITH_INSECURE: "1"
  volumes: &pack ["${HEADSMITH_PACK:-../model_repo}:/pack:ro"]
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import sys, urllib.request; sys.exit(not any(line.startswith(b"headsmith_ready") and float(line.split()[-1])
        for line in urllib.request.urlopen("http://127.0.0.1:9464/metrics")))
    interval: 10s
    start_period: 2m

services:
  orchestrator:
    <<: *stage
    command: >-
      serve orchestrator --host=0.0.0.0 --port=50051 --metrics-port=9464 --pack=/pack
      --geometry=geometry:50051 --rendermap=rendermap:50051 --color=color:50051
    networks: [stages, published]
    ports: ["127.0.0.1:50051:50051"]
    depends_on: [geometry, rendermap, color]

  geometry:
    <<: *stage
    command: serve geometry --host=0.0.0.0 --port=50051 --metrics-port=9464 --pack=/pack

  rendermap:
    <<: *stage
    command: serve rendermap --host=0.0.0.0 --port=50051 --metrics-port=9464 --pack=/pack --triton=triton:8001
    depends_on: [triton]

  color:
    <<: *stage
    command: serve color --host=0.0.0.0 --port=50051 --metrics-port=9464 --pack=/pack --triton=triton:8001
    depends_on: [triton]

  triton:
    <<: *locked-down
    build: {context: .., dockerfile: deploy/triton.Dockerfile}
    command: tritonserver --model-repository=/pack --model-config-name=cpu --allow-http=false --allow-gpu-metrics=false
    volumes: *pack
    shm_size: 1gb

  prometheus:
    <<: *locked-down
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    networks: [stages, published]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./helm/headsmith/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *locked-down
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    networks: [published]
    ports: ["127.0.0.1:3000:3000"]
    # Anyone on this machine may look, and there is no administrator with a default password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes:
      - ./monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/headsmith.yaml:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/headsmith.yaml:ro
      - ./helm/headsmith/files/dashboard.json:/etc/grafana/dashboards/headsmith.json:ro
      - grafana:/var/lib/grafana

networks:
  stages: {internal: true}
  published: {}

volumes:
  prometheus: {}
  grafana: {}
