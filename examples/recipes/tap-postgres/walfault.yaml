# Run ./prepare first.
# The tap resumes from the last STATE message in the sink.
consumer: [./run]
template: config.json
setup: ./catalog
plugin: wal2json
batch: true
sink: file
# The catalog is made once, so the tap leaves out a column that is added later.
without: [column-added]
