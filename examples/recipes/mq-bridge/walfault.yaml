# Run ./prepare first. Needs `nats-server --jetstream` on port 4222. Each trial makes a stream.
# With `deduplicate` in route.yaml, JetStream discards a repeat.
consumer: [../../../build/recipes/mq-bridge/bin/python, -c,
  "import mq_bridge, sys; mq_bridge.Route.from_file(sys.argv[1]).run()", "{config}"]
template: route.yaml
sink: command
sink-upstream: 127.0.0.1:4222
sink-read: ../../../build/recipes/mq-bridge/bin/python read.py 127.0.0.1:${SERVICE_PORT:-4222} {sink}
expect: exactly-once
