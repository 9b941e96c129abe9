# Run ./prepare first. With IDEMPOTENCY_KEY=off in the environment, the service notifies twice.
consumer: [docker-compose, --project-name, "{trial}", up, --no-color]
# A signal to docker-compose would not reach the service.
kill: docker kill --signal {signal} {trial}
teardown: docker rm --force {trial}
sink: http
expect: exactly-once
budget: 2min
