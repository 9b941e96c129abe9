about: An ordinary slot shows a prepared transaction only when it commits, as if it had never been prepared.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - read: reader
    publication: p
  - sql: begin; insert into t values (1, 'committed'); prepare transaction 'first'
  - sql: begin; insert into t values (2, 'rolled back'); prepare transaction 'second'
  - expect: nothing

  - sql: commit prepared 'first'
  - expect: [begin, relation, insert new.id=1, commit]

  - sql: rollback prepared 'second'
  - expect: nothing
