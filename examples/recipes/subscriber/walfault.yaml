# PostgreSQL's own subscriber: the reference for exactly-once.
consumer: [./subscription, run]
kill: ./subscription kill
teardown: ./subscription drop
sink: postgres
expect: exactly-once
