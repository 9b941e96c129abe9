about: Under protocol 2, streamed transactions and their aborted parts rebuild the tables exactly.
publisher: {settings: {logical_decoding_work_mem: 64kB}}
steps:
  - {rebuild: pgoutput, seed: 3, within: 60s, options: {proto_version: 2, streaming: true, messages: true}}
  - {rebuild: pgoutput, seed: 4, within: 60s, options: {proto_version: 2, streaming: true, binary: true}}
