# `walfault run` fails on this file.
about: "lost: A quote in a value stops the applying of changes."
steps:
  - trial:
      directory: .
      setup: ./follow setup
      consumer: [./follow, run]
      plugin: wal2json
      no-copy: true
      sink: postgres
      set: {archive_timeout: 1s}
      parts: [warm-up, values]
