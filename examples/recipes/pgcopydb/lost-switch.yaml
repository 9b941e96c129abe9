# `walfault run` fails on this file.
about: "lost: A transaction that lies in two WAL segments is never applied."
steps:
  - trial:
      directory: .
      setup: ./follow setup
      consumer: [./follow, run]
      plugin: wal2json
      no-copy: true
      sink: postgres
      set: {archive_timeout: 1s}
      schema: schema.sql
      workload: switch.sql
