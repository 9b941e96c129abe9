about: An ACK past the start of the commit record gives the transaction up for good.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]

  # One byte is enough.
  - ack: ${commit.commit_lsn}+1
  - read: reader
    publication: p
  - expect: nothing

  # The commit's own position, its end, is the one to use.
  - sql: insert into t values (2, 'b')
  - expect: [begin, relation, insert new.id=2, commit]
  - ack: commit
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${commit.end_lsn}

  # Asking for an earlier start does not bring it back.
  - read: reader
    publication: p
    from: ${begin.lsn}
  - expect: nothing
  - log: ${begin.lsn} has been already streamed, forwarding to ${commit.end_lsn}
    postgres: ">=15"
