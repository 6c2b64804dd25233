# For the Compose file. Looking names up finds every replica of a scaled service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: headsmith
    dns_sd_configs:
      - {names: [orchestrator, geometry, rendermap, color], type: A, port: 9464}
      - {names: [triton], type: A, port: 8002}
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: component}
