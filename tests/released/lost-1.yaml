# Found by `walfault verify` on PostgreSQL 15.18. `walfault run` fails on this file
# for as long as the consumer has the bug.
about: "lost: 3 committed changes never reached the sink."
steps:
  - trial:
      consumer: [examples/python/ack_first.py]
      directory: ../..
      parts: [warm-up, rows]
      faults:
        - kill holding delivery 1 in rows
