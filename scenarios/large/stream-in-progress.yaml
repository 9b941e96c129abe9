about: With streaming on, a large transaction arrives in blocks before it commits, and small ones pass between them.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - slot: plain
    plugin: test_decoding
  - read: reader
    publication: p
    options: {proto_version: 1, streaming: "on"}
    fails: 22023 requested proto_version=1 does not support streaming, need 2 or higher
  - read: reader
    publication: p
    options: {proto_version: 2, streaming: "on"}

  - sql: begin; insert into t values (0, 'small')
    session: small
  - sql: begin; insert into t select generate_series(1, 5000), 'large'; select txid_current()
    session: large
    save: xid
  - expect: ["stream_start xid=${xid} first=true", relation, insert new.id=1, ..., stream_stop]
  - expect: ["stream_start xid=${xid} first=false", insert, ..., nothing]
  - log: '"type":"insert".*"v":"small"'
    at: proxy
    count: 0

  - sql: commit
    session: small
  - expect: [begin, relation, insert new.v=small, commit]

  - sql: commit
    session: large
  - expect: [stream_start first=false, ..., insert new.id=5000, stream_stop, "stream_commit xid=${xid}"]
  - until: select spill_txns, stream_txns from pg_stat_replication_slots where slot_name = 'reader'
    returns: [0, 1]

  - sql: |
      select count(*) from pg_logical_slot_peek_changes('plain', null, null, 'stream-changes', 'on')
      where data = 'streaming change for TXN ${xid}'
    returns: 5000
