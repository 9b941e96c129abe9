# Run ./prepare first.
# The library needs pydantic 1.
consumer: [../../../build/recipes/pypgoutput/bin/python, consume.py]
# It stops at these: see stalled-column.yaml and stalled-date.yaml.
without: [column-dropped, values-times-far]
