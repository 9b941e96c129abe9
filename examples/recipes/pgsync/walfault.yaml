# Run ./prepare first. The http sink stands in for OpenSearch's bulk API.
consumer: [./run]
template: index.json
schema: schema.sql
workload: workload.sql
slot: "{database}_orders"
plugin: test_decoding
sink: http
sink-reply: reply.json
