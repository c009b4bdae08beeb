# Not run by the project's tests: see README.md.
name: sentinel

services:
  sentinel:
    build: .
    command:
      - --upstream=${UPSTREAM:?Set UPSTREAM to the URL of your service}
      - --trusted-proxy=${TRUSTED_PROXY:-127.0.0.1}
    environment:
      SENTINEL_TOKEN: ${SENTINEL_TOKEN:?Set SENTINEL_TOKEN}
      SENTINEL_STORE: mongodb://mongodb:27017/sentinel
      SENTINEL_ESCALATION_WEBHOOK:
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      GEMINI_BACKEND:
      GEMINI_API_KEY:
      GEMINI_MODEL:
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:8400:8400", "127.0.0.1:8480:8480"]
    volumes: ["sentinel:/data"]
    restart: unless-stopped

  mongodb:
    image: mongo:7.0
    volumes: ["mongodb:/data/db"]
    restart: unless-stopped

  collector:
    image: otel/opentelemetry-collector:0.111.0
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]

  jaeger:
    image: jaegertracing/all-in-one:1.62.0
    environment:
      COLLECTOR_OTLP_HTTP_HOST_PORT: 0.0.0.0:4318
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    image: prom/prometheus:v2.55.1
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules.yml:/etc/prometheus/rules.yml:ro
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.27.0
    volumes: ["./alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro"]
    secrets: [token]

  grafana:
    image: grafana/grafana:11.3.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${SENTINEL_TOKEN}
      GF_AUTH_ANONYMOUS_ENABLED: "true"
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/sentinel.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/sentinel.yaml:ro
      - ./grafana/sentinel.json:/etc/grafana/dashboards/sentinel.json:ro
    ports: ["127.0.0.1:3001:3000"]

secrets:
  token:
    environment: SENTINEL_TOKEN

volumes:
  sentinel:
  mongodb:
