# Run ./prepare first. `walfault run` fails on this file.
about: "lost: A row whose transaction was open when the last run ended is skipped."
steps:
  - trial:
      directory: .
      consumer: [./run]
      template: config.json
      setup: ./catalog
      plugin: wal2json
      batch: true
      sink: file
      parts: [warm-up, rows]
      faults: [open-exit at start in rows]
