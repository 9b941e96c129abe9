# pg_recvlogical is not exactly-once, so `walfault run` fails on this file.
about: "duplicated: 1 change reached the sink more than once."
steps:
  - trial:
      consumer: [pg_recvlogical, "--dbname={dsn}", "--slot={slot}", "--file={sink}", --start, --no-loop]
      directory: .
      sink: file
      expect: exactly-once
      plugin: test_decoding
      parts: [warm-up, rows]
      faults:
        - kill holding delivery 1 in rows
