# Needs Debian's pgcopydb.
setup: ./follow setup
consumer: [./follow, run]
plugin: wal2json
no-copy: true
sink: postgres
expect: exactly-once
# It applies a file of changes only once the WAL has gone on to another segment.
set: {archive_timeout: 1s}
