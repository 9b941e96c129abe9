about: Transactions arrive whole and in the order of their commits, not of their writes.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - read: reader
    publication: p

  - sql: begin; insert into t values (1, 'written first')
    session: first
  - sql: begin; insert into t values (2, 'written second')
    session: second
  - sql: begin; insert into t values (3, 'never committed')
    session: third
  - expect: nothing

  - sql: commit
    session: second
  - expect: [begin, relation, insert new.id=2, commit]
  - sql: select '${insert.lsn}'
    save: earlier_row
  - sql: select '${commit.commit_lsn}'
    save: earlier_commit

  - sql: commit
    session: first
  - expect: [begin, insert new.id=1, commit]
  # The rows' positions go backwards. Only those of the commits rise.
  - sql: select '${insert.lsn}'::pg_lsn < '${earlier_row}', '${commit.commit_lsn}'::pg_lsn > '${earlier_commit}'
    returns: [true, true]

  - sql: rollback
    session: third
  - expect: nothing
