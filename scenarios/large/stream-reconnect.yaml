about: After a reconnect, an open transaction is streamed again from its first row.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  # Without a key, a row that was applied twice would show.
  - sql: create table t (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {streaming: "on"}
  - slot: reader
  - rule: cut after stream_stop slot=sub nth=2
  - sql: begin; insert into t select generate_series(1, 5000); select txid_current()
    session: large
    save: xid

  - &connect {read: reader, publication: p, options: {proto_version: 2, streaming: "on"}}
  - &from_the_start {expect: ["stream_start xid=${xid} first=true", relation, insert new.id=1, ..., nothing]}
  - *connect
  - *from_the_start

  # The subscriber was cut off after two blocks, and throws those away.
  - log: "could not receive data from WAL stream"
    at: subscriber
  - sql: commit
    session: large
  - until: select count(*), count(distinct id) from t
    at: subscriber
    returns: [5000, 5000]
