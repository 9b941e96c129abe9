about: Reading does not consume. A transaction comes again until its end is acknowledged as flushed.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: select confirmed_flush_lsn from pg_replication_slots
    save: start
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]

  # The same messages come again, at the same positions.
  - read: reader
    publication: p
  - expect:
      - begin lsn=${begin.lsn} xid=${begin.xid}
      - relation
      - insert lsn=${insert.lsn} new.id=1 new.v=a
      - commit commit_lsn=${commit.commit_lsn} end_lsn=${commit.end_lsn}

  # The server notes an ACK of "written", but only "flushed" moves the slot.
  - ack: commit
    fields: [write]
  - sql: select write_lsn, confirmed_flush_lsn from pg_stat_replication, pg_replication_slots
    returns: ["${commit.end_lsn}", "${start}"]
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]

  # Starting after the transaction skips it, and does not move the slot either.
  - read: reader
    publication: p
    from: ${commit.end_lsn}
  - expect: nothing
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${start}
