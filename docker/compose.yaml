# A publisher and a subscriber, with the table "items" replicating through the proxy.
# The two servers share no network. docs/docker.md lists the variables.

x-postgres: &postgres
  image: ${POSTGRES_IMAGE:-postgres:17}
  environment:
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-walfault}

x-patience: &patience
  interval: 1s
  timeout: 5s
  retries: 120

services:
  publisher:
    <<: *postgres
    command: [postgres, -c, wal_level=logical, -c, "wal_sender_timeout=${WAL_SENDER_TIMEOUT:-60s}"]
    volumes:
      - ./compose/items.sql:/docker-entrypoint-initdb.d/1.sql:ro,z
      - ./compose/publish.sql:/docker-entrypoint-initdb.d/2.sql:ro,z
    networks: [upstream]
    ports: ["127.0.0.1:${PUBLISHER_PORT:-5441}:5432"]
    healthcheck:
      <<: *patience
      # Over TCP, since the server that runs the init files listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  proxy:
    image: ${WALFAULT_IMAGE:-walfault}
    build: {context: .., dockerfile: docker/Dockerfile}
    environment:
      RULES: ${RULES:-}
    entrypoint:
      - sh
      - -c
      - printenv RULES >/tmp/rules && exec walfault "$$@" --rules /tmp/rules
      - sh
    command: [proxy, "--listen=0.0.0.0:5432", "--upstream=publisher:5432", "--control=0.0.0.0:8474"]
    depends_on:
      publisher: {condition: service_healthy}
    networks: [upstream, downstream]
    ports:
      - 127.0.0.1:${PROXY_PORT:-5442}:5432
      - 127.0.0.1:${CONTROL_PORT:-8474}:8474
    healthcheck:
      <<: *patience
      # The control port, since a connection to the other would count for the rules.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8474"]

  subscriber:
    <<: *postgres
    command: [postgres, -c, wal_retrieve_retry_interval=500ms]
    volumes:
      - ./compose/items.sql:/docker-entrypoint-initdb.d/1.sql:ro,z
      - ./compose/subscribe.sh:/docker-entrypoint-initdb.d/2.sh:ro,z
    depends_on:
      proxy: {condition: service_healthy}
    networks: [downstream]
    ports: ["127.0.0.1:${SUBSCRIBER_PORT:-5443}:5432"]
    healthcheck:
      <<: *patience
      test:
        - CMD-SHELL
        - >-
          pg_isready --host=127.0.0.1 --username=postgres &&
          psql -U postgres -Atc "select bool_and(srsubstate = 'r') from pg_subscription_rel" | grep -x t

networks:
  upstream: {}
  downstream: {}
