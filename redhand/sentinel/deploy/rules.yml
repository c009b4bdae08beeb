groups:
  - name: sentinel
    rules:
      # Sentinel answers an attack by itself within seconds. This fires when one outlasts that.
      - alert: SentinelRiskHigh
        expr: sentinel_attack_risk_score >= 7
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "The risk of {{ $labels.attack }} stays above the alarm"
