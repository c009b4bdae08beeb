receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

exporters:
  otlphttp/jaeger:
    endpoint: http://jaeger:4318
  # Prometheus scrapes Sentinel itself. Name a metrics back end here to use the OTLP copy.
  nop:

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlphttp/jaeger]
    metrics:
      receivers: [otlp]
      exporters: [nop]
