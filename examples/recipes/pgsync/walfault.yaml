# Run ./prepare first. The http sink stands in for OpenSearch's bulk API.
# pgsync names its slot after the database and the index.
# It passes with `--without open,file,power-loss`.
consumer: [./run]
template: index.json
schema: schema.sql
workload: workload.sql
slot: "{database}_orders"
plugin: test_decoding
sink: http
sink-reply: reply.json
