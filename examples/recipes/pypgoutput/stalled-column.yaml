# Run ./prepare first. `walfault run` fails on this file.
about: "stalled: The reader cannot pass a row that has a column which was dropped since."
steps:
  - trial:
      directory: .
      consumer: [../../../build/recipes/pypgoutput/bin/python, consume.py]
      patience: 10s
      parts: [warm-up, column-dropped]
