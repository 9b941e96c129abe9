about: A start below the acknowledged position is raised to it, and only the server's log says so.
requires: {postgres: ">=15"}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]
  - ack: commit

  - read: reader
    publication: p
    from: ${begin.lsn}
  - log: ${begin.lsn} has been already streamed, forwarding to ${commit.end_lsn}
  - expect: nothing
