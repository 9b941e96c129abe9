# Run ./prepare first. `walfault run` fails on this file.
about: "stalled: A kill leaves the checkpoint file empty, and every later start fails."
steps:
  - trial:
      directory: .
      consumer: [./run]
      template: index.json
      schema: schema.sql
      workload: workload.sql
      slot: "{database}_orders"
      plugin: test_decoding
      sink: http
      sink-reply: reply.json
      patience: 10s
      parts: [line-2]
      faults: [file-kill before write 1 in line-2]
