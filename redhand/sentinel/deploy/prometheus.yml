global:
  scrape_interval: 1s
  evaluation_interval: 1s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: sentinel
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["sentinel:8400"]
