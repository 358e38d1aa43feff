# echo "VIDSG_PASSWORD=$(openssl rand -hex 24)" > .env
# docker compose up --detach --build
# docker compose exec gateway vidsg keys create
#
# Any other VIDSG_ setting in .env reaches every service.
name: vidsg

x-vidsg: &vidsg
  image: vidsg
  pull_policy: never
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    VIDSG_HEARTBEAT_FILE: /tmp/vidsg-worker-alive
    VIDSG_DATABASE_URL: postgresql://vidsg:${VIDSG_PASSWORD:?put a VIDSG_PASSWORD of letters and digits in .env}@postgres/vidsg
    VIDSG_BROKER_URL: redis://:${VIDSG_PASSWORD}@redis/0
  volumes:
    - files:/data
    - model-cache:/cache
  depends_on:
    migration:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *vidsg
  healthcheck:
    # A worker touches this file each time that it reaches the database.
    test: [CMD-SHELL, "find /tmp/vidsg-worker-alive -mmin -1 | grep -q ."]
    start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: vidsg
      POSTGRES_PASSWORD: ${VIDSG_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, vidsg]
      interval: 5s

  # It needs no volume: the database owns the jobs, and lost messages are published again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${VIDSG_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${VIDSG_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  migration:
    <<: *vidsg
    build: .
    restart: "no"
    command: [vidsg, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  gateway:
    <<: *vidsg
    command: [vidsg, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${VIDSG_PUBLISH:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8000/healthz')"]
      interval: 10s
      start_period: 30s

  segmenter:
    <<: *worker
    command: [vidsg, worker, segmenter]

  aligner:
    <<: *worker
    command: [vidsg, worker, aligner]

  grounder:
    <<: *worker
    command: [vidsg, worker, grounder]

  trainer:
    <<: *worker
    command: [vidsg, worker, trainer]

volumes:
  database:
  files:
  model-cache:
