# Needs a Redis server on port 6379. Each trial uses one key, and deletes it afterwards.
# Each entry's ID is the change's position, so Redis refuses a repeat.
consumer: [../../python/to_redis.py, "{sink_address}"]
sink: command
sink-upstream: 127.0.0.1:6379
sink-read: redis-cli -p ${SERVICE_PORT:-6379} --raw xrange {sink} - +
teardown: redis-cli -p ${SERVICE_PORT:-6379} del {sink}
expect: exactly-once
