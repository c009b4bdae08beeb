FROM python:3.12-slim

WORKDIR /src
COPY pyproject.toml requirements.txt ./
COPY redhand redhand
RUN pip install --no-cache-dir . \
    && useradd --system --uid 10001 sentinel \
    && install -d -o sentinel /data

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8400 8480
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8400/health', timeout=3)"]
ENTRYPOINT ["redhand", "sentinel", "serve", "--host", "0.0.0.0", "--data", "/data"]
