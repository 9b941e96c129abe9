# `walfault run` fails on this file.
about: "lost: A file of changes that holds a logical message is never applied."
steps:
  - trial:
      directory: .
      setup: ./follow setup
      consumer: [./follow, run]
      plugin: wal2json
      no-copy: true
      sink: postgres
      set: {archive_timeout: 1s}
      parts: [warm-up, message]
