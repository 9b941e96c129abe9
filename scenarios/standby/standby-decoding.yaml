about: A slot on a standby streams what the primary commits, and goes on without a break when the standby is promoted.
requires: {postgres: ">=16"}
servers:
  standby: {standby_of: publisher}
steps:
  - sql: create table t (id int primary key); create publication p for table t
  - replayed: standby
  - slot: reader
    at: standby
  - read: reader
    at: standby
    publication: p
  - sql: insert into t values (1)
  - expect: [begin, relation, insert new.id=1, commit, nothing]
  - ack: commit

  # The slot and its position exist only on the standby.
  - sql: select confirmed_flush_lsn from pg_replication_slots where slot_name = 'reader'
    at: standby
    returns: ${commit.end_lsn}
  - sql: select count(*) from pg_replication_slots where slot_type = 'logical'
    returns: 0

  - stop: publisher
    mode: immediate
  - promote: standby
  - sql: insert into t values (2)
    at: standby
  - expect: [txn new.id=2, nothing]
