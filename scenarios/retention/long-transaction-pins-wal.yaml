about: An open write keeps all WAL from its start, however well the subscriber keeps up.
publisher:
  initdb: --wal-segsize=1
  settings: {max_wal_size: 4MB, min_wal_size: 2MB}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: begin; insert into t values (0, 'open') returning pg_current_wal_insert_lsn()
    session: long
    save: first_write

  - sql: do $$ begin for id in 1..20 loop insert into t values (id); commit; perform pg_switch_wal(); end loop; end $$
  - sql: [checkpoint, insert into t values (21)]
  - &note_position {sql: select pg_current_wal_flush_lsn(), save: written}
  - &acknowledged {until: "select confirmed_flush_lsn >= '${written}' from pg_replication_slots"}
  - sql: checkpoint
  - sql: select restart_lsn <= '${first_write}', wal_status from pg_replication_slots
    returns: [true, extended]
  - sql: select count(*) > 20 from pg_ls_waldir()
    returns: true

  # The slot lets go in steps. Each takes a checkpoint, and then the ACK of something later.
  - sql: commit
    session: long
  - sql: [checkpoint, insert into t values (22)]
  - *note_position
  - *acknowledged
  - sql: [checkpoint, insert into t values (23)]
  - *note_position
  - *acknowledged
  - until: checkpoint; select wal_status, (select count(*) from pg_ls_waldir()) <= 4 from pg_replication_slots
    returns: [reserved, true]
