about: Under protocol 4, transactions streamed for parallel apply rebuild the tables exactly.
requires: {postgres: ">=16"}
publisher: {settings: {logical_decoding_work_mem: 64kB, max_prepared_transactions: 10}}
steps:
  - {rebuild: pgoutput, seed: 7, within: 60s, options: {proto_version: 4, streaming: parallel}}
  - {rebuild: pgoutput, seed: 8, within: 60s, options: {proto_version: 4, streaming: parallel, two_phase: true, binary: true}}
