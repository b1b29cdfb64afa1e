# One server with its embedded store, Prometheus and Grafana. "make up" writes
# the secrets and starts it.
name: svmtree

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-example: &example
  <<: *confined
  build:
    context: ..
    target: example
    args: &build-args
      VERSION: ${VERSION:-}
  init: true
  read_only: true

x-client: &client
  SVMTREE_SERVER: server:50051
  # The call stays on this project's private network.
  SVMTREE_ALLOW_CLEARTEXT_TOKEN: "true"

services:
  server:
    <<: *confined
    build:
      context: ..
      target: server
      args: *build-args
    environment:
      SVMTREE_REST_ADDR: ":8080"
      SVMTREE_TOKEN_FILE: /run/secrets/token
      SVMTREE_CLASSIFY_TOKEN_FILE: /run/secrets/classify-token
    secrets: [token, classify-token]
    ports: ["127.0.0.1:${GRPC_PORT:-50051}:50051", "127.0.0.1:${REST_PORT:-8080}:8080"]
    networks:
      default:
        aliases: [svmtree] # Prometheus scrapes all that answer to this name
    volumes: ["store:/data"]
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 30s
    restart: unless-stopped

  example:
    <<: *example
    command: [train]
    environment:
      <<: *client
      SVMTREE_TOKEN_FILE: /run/secrets/token
    secrets: [token]
    depends_on:
      server: {condition: service_healthy}

  traffic:
    <<: *example
    profiles: [traffic]
    command: [traffic]
    environment:
      <<: *client
      SVMTREE_TOKEN_FILE: /run/secrets/classify-token
      SHIFT: ${SHIFT:-0}
    secrets: [classify-token]
    depends_on:
      example: {condition: service_completed_successfully}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/service.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    secrets: [grafana-password]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

secrets:
  token: {file: ./secrets/token}
  classify-token: {file: ./secrets/classify-token}
  grafana-password: {file: ./secrets/grafana-password}

volumes:
  store:
  prometheus:
  grafana:
