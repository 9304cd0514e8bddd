# docker compose up                  everything, on the CPU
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
    CAPTIONJURY_ENCODER: ${CAPTIONJURY_ENCODER:-}
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-gpu: &gpu
  <<: *app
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
    command: captionjury serve --host 0.0.0.0 --no-workers
    ports: ["${CAPTIONJURY_LISTEN:-127.0.0.1:8000}:8000"]
  select:
    <<: *app
    command: captionjury worker select
  train:
    <<: *app
    command: captionjury worker train
  general:
    <<: *app
    command: captionjury worker general
  select-gpu:
    <<: *gpu
    command: captionjury worker select
  train-gpu:
    <<: *gpu
    command: captionjury worker train

  postgres:
    image: postgres:17
    restart: unless-stopped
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

volumes:
  data:
  database:
