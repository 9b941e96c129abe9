# Run ./prepare first. `walfault run` fails on this file.
about: "stalled: The reader cannot pass a timestamp that Python cannot hold."
steps:
  - trial:
      directory: .
      consumer: [../../../build/recipes/pypgoutput/bin/python, consume.py]
      patience: 10s
      parts: [warm-up, values-times-far]
