about: Creating a slot waits for every open transaction that has an xid, in any database, and never decodes it.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: begin; insert into t values (1, 'before the slot') returning xmin::text::bigint + 1
    session: writer
    save: next_xid

  - subscribe: sub
    publication: p
    with: {copy_data: false}
    blocks: true
  - log: Waiting for transactions \(approximately 1\) older than ${next_xid} to end.
  - sql: select active, restart_lsn is not null, catalog_xmin is not null, confirmed_flush_lsn from pg_replication_slots
    returns: [true, true, true, null]
  - sql: select r.state, wait_event_type, wait_event from pg_stat_replication r join pg_stat_activity using (pid)
    returns: [startup, Lock, transactionid]

  - sql: commit
    session: writer
  - until: select state = 'streaming' from pg_stat_replication
  - sql: insert into t values (2, 'after the slot')
  - until: select id from t
    at: subscriber
    returns: 2

  # Asking for an xid is enough, even in another database. A rollback ends the wait too.
  - sql: begin; select txid_current()
    session: elsewhere
    database: template1
  - sql: select pg_create_logical_replication_slot('reader', 'pgoutput')
    blocks: true
  - sql: rollback
    session: elsewhere
  - until: select confirmed_flush_lsn is not null from pg_replication_slots where slot_name = 'reader'
