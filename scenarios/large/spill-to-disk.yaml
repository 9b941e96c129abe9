about: Without streaming, a transaction that outgrows logical_decoding_work_mem waits in files until it commits.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - read: reader
    publication: p
  - sql: begin; insert into t select generate_series(1, 5000), 'large'; select txid_current()
    session: large
    save: xid
  - expect: nothing
  - sql: select count(*) > 0 from pg_ls_dir('pg_replslot/reader') file where file like 'xid-${xid}-lsn-%.spill'
    returns: true

  - sql: commit
    session: large
  - expect: [begin, relation, insert count=5000, commit]
  - until: select count(*) from pg_ls_dir('pg_replslot/reader') file where file like '%.spill'
    returns: 0
  - until: |
      select spill_txns, spill_count > 10, stream_txns, stream_count
      from pg_stat_replication_slots where slot_name = 'reader'
    returns: [1, true, 0, 0]
