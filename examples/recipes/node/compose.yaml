services:
  notifier:
    image: walfault-node
    container_name: ${WALFAULT_TRIAL}
    command: node /app/notifier.js
    init: true
    volumes: [./notifier.js:/app/notifier.js:ro]
    network_mode: host
    environment:
      - WALFAULT_DSN
      - WALFAULT_SLOT
      - WALFAULT_PUBLICATION
      - WALFAULT_SINK
      - IDEMPOTENCY_KEY
