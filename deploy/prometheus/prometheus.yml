global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - "*.rules.yml"

scrape_configs:
  - job_name: stream-eval
    # The name resolves to one address per worker, in Compose and for a headless Kubernetes service.
    dns_sd_configs:
      - names: [evaluator]
        type: A
        port: 8642
        refresh_interval: 10s

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
