# Run ./prepare first. `walfault run` fails on this file.
about: "lost: A row whose transaction was open during a poll is never indexed."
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
      parts: [line-4]
      faults: [open-kill at start in line-4]
