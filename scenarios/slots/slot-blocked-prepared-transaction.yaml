about: A prepared transaction holds up the creation of a slot, even one that only read, and no process can be blamed.
matrix: {end: [commit, rollback]}
steps:
  - sql: create table t (id int primary key, v text)
  - sql: begin; select * from t; prepare transaction 'forgotten'

  - sql: select pg_create_logical_replication_slot('reader', 'pgoutput')
    blocks: true
  - sql: select pg_blocking_pids(active_pid) from pg_replication_slots where slot_name = 'reader'
    returns: "{0}"
  - sql: select pid, mode from pg_locks where relation = 't'::regclass
    returns: [null, AccessShareLock]

  - sql: ${end} prepared 'forgotten'
  - until: select confirmed_flush_lsn is not null from pg_replication_slots where slot_name = 'reader'
