# Laid over compose.yaml: PostgreSQL, two serving replicas behind a proxy, and
# a training worker. "make up CLUSTER=1" starts it.

x-store: &store
  SVMTREE_STORE: postgres://svmtree@postgres/svmtree
  PGPASSFILE: /run/secrets/pgpass

x-on-postgres: &on-postgres
  secrets: [pgpass]
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:17.6-alpine
    environment:
      POSTGRES_USER: svmtree
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres-password
    secrets: [postgres-password]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which stays closed until the first start's set-up is done.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=svmtree]
      interval: 2s
      retries: 30
    restart: unless-stopped

  server:
    <<: *on-postgres
    environment:
      <<: *store
      SVMTREE_ROLE: serve
      SVMTREE_DRAIN_DELAY: 3s # the proxy needs two to notice
    ports: !reset []
    volumes: !reset []
    deploy:
      replicas: 2

  worker:
    <<: *on-postgres
    extends: {file: compose.yaml, service: server}
    environment:
      <<: *store
      SVMTREE_ROLE: train
    ports: !reset []
    volumes: !reset []

  proxy:
    image: haproxy:3.2.24-alpine
    ports: ["127.0.0.1:${GRPC_PORT:-50051}:50051", "127.0.0.1:${REST_PORT:-8080}:8080"]
    volumes: ["./haproxy:/usr/local/etc/haproxy:ro"]
    depends_on:
      server: {condition: service_healthy}
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  example:
    environment: &through-proxy
      SVMTREE_SERVER: proxy:50051
    depends_on: [proxy, worker]

  traffic:
    environment: *through-proxy

secrets:
  postgres-password: {file: ./secrets/postgres-password}
  pgpass: {file: ./secrets/pgpass}

volumes:
  postgres:
