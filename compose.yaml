# Needs a file `.env` beside it with DOMAIN, POSTGRES_PASSWORD and the models' keys. See docs/operators.md.
name: socialeval

x-app: &app
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    SOCIALEVAL_URL: https://${DOMAIN:?set DOMAIN in .env}
    DATABASE_URL: postgres://socialeval:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/socialeval
    REDIS_URL: redis://redis:6379/0
  volumes:
    - home:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}

  web:
    <<: *app
    deploy: {replicas: 2}

  # A worker serves no page. /health/workers/ says whether each queue has one.
  live:
    <<: *app
    command: [worker, --queue, live, --concurrency, "500"]
    healthcheck: {disable: true}

  batch:
    <<: *app
    command: [worker, --queue, batch]
    healthcheck: {disable: true}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: socialeval
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, socialeval]
      interval: 5s

  # It holds nothing that can't be lost.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  certificates:
  database:
  home:
