about: Format 2 of wal2json rebuilds the tables but for NaN and infinite numbers.
requires: {plugins: wal2json}
steps:
  - {rebuild: wal2json, seed: 14, within: 60s, options: {format-version: 2, include-pk: true}}
