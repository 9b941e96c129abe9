about: An ACK of an older position does not move the slot back.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]
  - ack: commit

  - ack: begin
  - sql: select flush_lsn, confirmed_flush_lsn from pg_stat_replication join pg_replication_slots on active_pid = pid
    returns: ["${begin.lsn}", "${commit.end_lsn}"]
  - read: reader
    publication: p
  - expect: nothing
