about: A consumer that confirms only commits keeps all WAL that has nothing for it, until it confirms a keepalive's position.
publisher:
  settings: {wal_sender_timeout: 2s}
steps:
  - sql: create table t (id int primary key); create publication p for table t
  - slot: reader
  - sql: insert into t values (1)
  - read: reader
    publication: p
  - expect: txn
  - ack: commit

  # This stands for writes to other databases, or since PostgreSQL 15 to tables that are not published.
  - sql: select pg_logical_emit_message(false, 'filler', repeat('x', 4000000))
  - diagnosis: slot-not-advancing
    of: reader
    within: 30s
  - sql: select pg_current_wal_lsn() - confirmed_flush_lsn > 3000000 from pg_replication_slots
    returns: true

  - sql: select pg_current_wal_flush_lsn()
    save: end
  - expect: nothing
  - ack: ${end}
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${end}
