input:
  postgres_cdc:
    url: "{dsn}"
    publication: "{publication}"
    slot_name: "{slot}"
    status_interval_ms: 200
output:
  nats:
    url: "nats://{sink_address}"
    stream: "{sink}"
    subject: "{sink}.changes"
    stream_max_bytes: 67108864
    deduplicate: true
reconnect_interval_ms: 200
