about: A synchronised slot cannot be read before promotion, and then repeats what was acknowledged since its last synchronisation.
requires: {postgres: ">=17"}
servers:
  standby: {standby_of: publisher}
steps:
  # On a primary that has been idle, the standby can copy a new slot at once.
  - slot: reader
    failover: true
  - replayed: standby
  - sql: select pg_sync_replication_slots()
    at: standby
  - sql: select synced, temporary from pg_replication_slots where slot_name = 'reader'
    at: standby
    returns: [true, false]
  - read: reader
    at: standby
    publication: p
    fails: 55000 cannot use replication slot "reader" for logical decoding

  - sql: create table t (id int primary key); create publication p for table t
  - read: reader
    publication: p
  - sql: insert into t values (1)
  - expect: txn new.id=1
  - ack: commit
  - replayed: standby
  - stop: publisher
    mode: immediate
  - promote: standby
    takes_over: true

  # The standby never heard of that ACK.
  - read: reader
    publication: p
  - expect: [txn new.id=1, nothing]
