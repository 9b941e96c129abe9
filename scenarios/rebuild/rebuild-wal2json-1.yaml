about: Format 1 of wal2json, whole, pretty or in chunks, rebuilds the tables but for NaN and infinite numbers.
requires: {plugins: wal2json}
steps:
  - {rebuild: wal2json, seed: 11, within: 60s}
  - {rebuild: wal2json, seed: 12, within: 60s, options: {pretty-print: true, include-xids: true, include-lsn: true}}
  - {rebuild: wal2json, seed: 13, within: 60s, options: {write-in-chunks: true, pretty-print: true}}
