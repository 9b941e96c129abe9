about: Streamed rows may be taken back, all of them by a rollback, or some by a rollback to a savepoint.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - read: reader
    publication: p
    options: {proto_version: 2, streaming: "on"}

  # For the whole transaction, the abort's subxid is its xid.
  - sql: begin; insert into t select generate_series(1, 5000); select txid_current()
    save: xid
  - expect: [stream_start, relation, insert, ..., nothing]
  - sql: rollback
  - expect: stream_abort xid=${xid} subxid=${xid}

  # For a savepoint it is the xid that those rows came with.
  - sql: |
      begin;
      insert into t values (0, 'kept');
      savepoint s;
      insert into t select generate_series(1, 5000);
      select txid_current()
    save: xid
  - expect: [stream_start, relation, "insert new.v=kept xid=${xid}", ..., insert new.id=1, ..., nothing]
  - sql: select ${insert.xid} <> ${xid}
    returns: true
  - sql: [rollback to s, commit]
  - expect: ["stream_abort xid=${xid} subxid=${insert.xid}", ..., "stream_commit xid=${xid}"]
