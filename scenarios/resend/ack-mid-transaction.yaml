about: An ACK inside a transaction moves the slot, but the whole transaction is still sent again.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a'), (2, 'b')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, insert new.id=2, commit]

  - ack: insert
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${insert.lsn}
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, insert new.id=2, commit]

  # Even the start of the commit record is not far enough.
  - ack: ${commit.commit_lsn}
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${commit.commit_lsn}
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, insert new.id=2, commit]
