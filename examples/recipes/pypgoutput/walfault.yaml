# Run ./prepare first.
consumer: [../../../build/recipes/pypgoutput/bin/python, consume.py]
# See stalled-column.yaml.
without: [column-dropped]
