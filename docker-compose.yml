# docker compose up                  everything, on the CPU
# docker compose --profile https up  also nginx, on ports 80 and 443; docs/server.md has the steps
# docker compose --profile gpu up --scale select=0 --scale train=0
#                                    the two learning workers on an NVIDIA GPU instead
name: captionjury

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://captionjury@postgres/captionjury
    # Given apart from the URL, a password needs no escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, in the environment or in .env}
    BROKER_URL: redis://redis:6379/0
    CAPTIONJURY_URL: ${CAPTIONJURY_URL:-http://localhost:8000}
    CAPTIONJURY_ALLOWED_HOSTS: ${CAPTIONJURY_ALLOWED_HOSTS:-}
    CAPTIONJURY_PROXIES: ${CAPTIONJURY_PROXIES:-}
    CAPTIONJURY_HSTS_SECONDS: ${CAPTIONJURY_HSTS_SECONDS:-}
    CAPTIONJURY_SECRET_KEY: ${CAPTIONJURY_SECRET_KEY:-}
    CAPTIONJURY_ENCODER: ${CAPTIONJURY_ENCODER:-}
    CAPTIONJURY_DEVICE: ${CAPTIONJURY_DEVICE:-}
    HF_TOKEN: ${HF_TOKEN:-}
    CAPTIONJURY_LOG_FORMAT: json
    # With no bucket, files stay in the data volume.
    CAPTIONJURY_S3_BUCKET: ${CAPTIONJURY_S3_BUCKET:-}
    CAPTIONJURY_S3_ENDPOINT: ${CAPTIONJURY_S3_ENDPOINT:-}
    CAPTIONJURY_S3_REGION: ${CAPTIONJURY_S3_REGION:-}
    CAPTIONJURY_S3_PREFIX: ${CAPTIONJURY_S3_PREFIX:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    # A model judge needs none of these, unless it is an endpoint.
    CAPTIONJURY_PROLIFIC_TOKEN: ${CAPTIONJURY_PROLIFIC_TOKEN:-}
    CAPTIONJURY_PROLIFIC_URL: ${CAPTIONJURY_PROLIFIC_URL:-}
    CAPTIONJURY_PROLIFIC_USERS: ${CAPTIONJURY_PROLIFIC_USERS:-}
    CAPTIONJURY_JUDGE_LOCAL_MODELS: ${CAPTIONJURY_JUDGE_LOCAL_MODELS:-}
    CAPTIONJURY_JUDGE_URL: ${CAPTIONJURY_JUDGE_URL:-}
    CAPTIONJURY_JUDGE_MODEL: ${CAPTIONJURY_JUDGE_MODEL:-}
    CAPTIONJURY_JUDGE_KEY: ${CAPTIONJURY_JUDGE_KEY:-}
    CAPTIONJURY_JUDGE_TIMEOUT: ${CAPTIONJURY_JUDGE_TIMEOUT:-}
    CAPTIONJURY_JUDGE_RETRIES: ${CAPTIONJURY_JUDGE_RETRIES:-}
    CAPTIONJURY_JUDGE_PER_MINUTE: ${CAPTIONJURY_JUDGE_PER_MINUTE:-}
    CAPTIONJURY_JUDGE_MAX_CALLS: ${CAPTIONJURY_JUDGE_MAX_CALLS:-}
    CAPTIONJURY_JUDGE_CONCURRENCY: ${CAPTIONJURY_JUDGE_CONCURRENCY:-}
    CAPTIONJURY_JUDGE_MAX_TOKENS: ${CAPTIONJURY_JUDGE_MAX_TOKENS:-}
    CAPTIONJURY_JUDGE_EXTRA: ${CAPTIONJURY_JUDGE_EXTRA:-}
    # Idle numerical threads spin by default, and would take the processor from the web server.
    OMP_WAIT_POLICY: PASSIVE
  logging:
    driver: local
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

# Annotators come first. A container's share counts against other containers, and --nice outside Docker.
x-learning: &learning
  <<: *app
  cpu_shares: 16

x-gpu: &gpu
  <<: *learning
  profiles: [gpu]
  build:
    context: .
    args: { TORCH_INDEX: "" }
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  web:
    <<: *app
    command: captionjury web --host 0.0.0.0 --port 8000 --processes ${WEB_PROCESSES:-2}
    ports: ["${CAPTIONJURY_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 2m
  select:
    <<: *learning
    command: captionjury worker select --nice 19
  train:
    <<: *learning
    command: captionjury worker train --nice 19
    scale: ${TRAIN_WORKERS:-1}
  general:
    <<: *app
    command: captionjury worker general
  select-gpu:
    <<: *gpu
    command: captionjury worker select --nice 19
  train-gpu:
    <<: *gpu
    command: captionjury worker train --nice 19

  proxy:
    image: nginx:stable
    profiles: [https]
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    command: [nginx, -g, daemon off;]
    configs: [{ source: nginx, target: /etc/nginx/nginx.conf }]
    volumes:
      - /etc/letsencrypt:/etc/letsencrypt:ro
    depends_on:
      # nginx looks the web server's address up only as it starts.
      web: { condition: service_started, restart: true }
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, "--max_connections=${DATABASE_CONNECTIONS:-200}"]
    environment:
      POSTGRES_USER: captionjury
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=captionjury]
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers, so it keeps nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

configs:
  nginx:
    content: |
      worker_processes auto;
      worker_rlimit_nofile 16384;
      # Both of nginx's logs would hold invitation codes and participants' ids. The web server logs requests.
      error_log stderr alert;
      events { worker_connections 8192; }
      http {
        access_log off;
        server_tokens off;
        keepalive_timeout 300s;
        proxy_cache_path /var/cache/nginx/images levels=2 keys_zone=images:16m max_size=2g use_temp_path=off;
        upstream web {
          server web:8000;
          keepalive 64;
        }
        server {
          listen 80;
          return 308 https://$$host$$request_uri;
        }
        server {
          listen 443 ssl;
          ssl_certificate /etc/letsencrypt/live/captionjury/fullchain.pem;
          ssl_certificate_key /etc/letsencrypt/live/captionjury/privkey.pem;
          ssl_protocols TLSv1.2 TLSv1.3;
          ssl_session_cache shared:tls:10m;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $$http_host;
          proxy_set_header X-Forwarded-For $$remote_addr;
          proxy_set_header X-Forwarded-Proto $$scheme;
          proxy_read_timeout 300s;
          # A whole crowd's requests for an image reach the web server once in ten minutes.
          location /images/ {
            proxy_cache images;
            proxy_cache_key $$uri;
            proxy_cache_valid 200 10m;
            # It says "private", for caches that are not ours.
            proxy_ignore_headers Cache-Control;
            proxy_pass http://web;
          }
          location / {
            client_max_body_size 4g;
            proxy_pass http://web;
          }
        }
      }

volumes:
  data:
  database:
