about: A transaction that only reads does not hold up the creation of a slot, even with a snapshot.
steps:
  - sql: create table t (id int primary key, v text)
  - sql: begin; select * from t
    session: plain
  - sql: begin isolation level repeatable read; select * from t
    session: snapshot
  - sql: select state, backend_xid, backend_xmin is not null from pg_stat_activity where application_name = 'snapshot'
    returns: [idle in transaction, null, true]

  - sql: select lsn is not null from pg_create_logical_replication_slot('reader', 'pgoutput')
    returns: true
