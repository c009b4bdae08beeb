route:
  receiver: sentinel
  group_by: [alertname, attack]
  group_wait: 1s  # The default is 30 s.
  group_interval: 5s

receivers:
  - name: sentinel
    webhook_configs:
      - url: http://sentinel:8400/api/v1/alerts
        max_alerts: 200
        http_config:
          authorization:
            credentials_file: /run/secrets/token
