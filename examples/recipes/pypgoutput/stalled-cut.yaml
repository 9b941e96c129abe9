# Run ./prepare first. `walfault run` fails on this file.
about: "stalled: After a lost connection, the reader neither ends nor reconnects."
steps:
  - trial:
      directory: .
      consumer: [../../../build/recipes/pypgoutput/bin/python, consume.py]
      patience: 10s
      parts: [warm-up, rows]
      faults: [cut after insert 2 in rows]
