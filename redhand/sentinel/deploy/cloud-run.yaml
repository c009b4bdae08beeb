# Never deployed by the project: see README.md. Fill in the capitalised names.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: sentinel
spec:
  template:
    metadata:
      annotations:
        # Evidence and defences live in one process, which also works between requests.
        autoscaling.knative.dev/minScale: "1"
        autoscaling.knative.dev/maxScale: "1"
        run.googleapis.com/cpu-throttling: "false"
    spec:
      containerConcurrency: 1000
      containers:
        - name: sentinel
          image: SENTINEL_IMAGE
          args:
            - --upstream=http://127.0.0.1:3000
            - --guard-port=8080
            # Cloud Run's front end reaches the container from a link-local address.
            - --trusted-proxy=169.254.0.0/16
          ports:
            - containerPort: 8080
          env:
            - {name: GEMINI_BACKEND, value: vertex}
            - {name: GOOGLE_CLOUD_PROJECT, value: PROJECT}
            - name: SENTINEL_TOKEN
              valueFrom:
                secretKeyRef: {name: sentinel-token, key: latest}
            - name: SENTINEL_STORE
              valueFrom:
                secretKeyRef: {name: sentinel-mongodb-url, key: latest}
          startupProbe:
            httpGet: {path: /health, port: 8400}
            periodSeconds: 2
            failureThreshold: 30
          resources:
            limits: {cpu: "1", memory: 1Gi}
        - name: service
          image: SERVICE_IMAGE
          env:
            - {name: PORT, value: "3000"}
