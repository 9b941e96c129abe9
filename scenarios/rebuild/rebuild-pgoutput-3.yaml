about: Under protocol 3, prepared transactions, streamed or not, rebuild the tables exactly.
requires: {postgres: ">=15"}
publisher: {settings: {logical_decoding_work_mem: 64kB, max_prepared_transactions: 10}}
steps:
  - {rebuild: pgoutput, seed: 5, within: 60s, options: {proto_version: 3, two_phase: true, streaming: true}}
  - {rebuild: pgoutput, seed: 6, within: 60s, options: {proto_version: 3, two_phase: true, binary: true}}
