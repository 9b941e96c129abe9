about: A large write to a table that is not published is still spilled, or streamed as empty blocks.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int); create table unpublished (id int); create publication p for table t
  - slot: spilling
  - slot: streaming
  - sql: insert into unpublished select generate_series(1, 5000)

  - read: spilling
    publication: p
  - until: select spill_txns from pg_stat_replication_slots where slot_name = 'spilling'
    returns: 1

  - read: streaming
    publication: p
    options: {proto_version: 2, streaming: "on"}
  - expect: [stream_start, stream_stop, stream_start, stream_stop, ..., stream_commit]
  - until: select spill_txns, stream_txns from pg_stat_replication_slots where slot_name = 'streaming'
    returns: [0, 1]
  - log: '"type":"insert"'
    at: proxy
    count: 0
