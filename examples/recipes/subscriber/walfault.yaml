# PostgreSQL's own subscriber: the reference for exactly-once.
# It commits inside its own server, so faults that block a delivery are left out.
consumer: [./subscription, run]
kill: ./subscription kill
teardown: ./subscription drop
sink: postgres
expect: exactly-once
