about: The server believes every ACK. What is acknowledged unread is lost, and nothing reports it.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'acknowledged unread')
  - sql: select pg_current_wal_flush_lsn()
    save: after_commit

  # The proxy keeps the transaction from the reader, which acknowledges it all the same.
  - rule: drop data
  - read: reader
    publication: p
  - expect: nothing
  - ack: ${after_commit}
  - clear: all
  - read: reader
    publication: p
  - expect: nothing

  # An ACK beyond the end of the WAL is accepted too, and gives up commits that are yet to happen.
  - ack: ${after_commit}+1MB
  - sql: select confirmed_flush_lsn > pg_current_wal_insert_lsn() from pg_replication_slots
    returns: true
  - read: reader
    publication: p
  - sql: insert into t values (2, 'committed below the ACK')
  - sql: select pg_switch_wal()
  - sql: insert into t values (3, 'committed above it')
  - expect: [begin, relation, insert new.id=3, commit, nothing]
  - log: ERROR|WARNING
    count: 0
