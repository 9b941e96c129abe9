about: An insert arrives as begin, insert, commit. Its table is described once, and again after DDL.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql:
      - insert into t values (1, 'a')
      - insert into t values (2, 'b')
      - alter table t add column extra int; insert into t values (3, 'c', 30)
  - read: reader
    publication: p

  # A relation has no position, and the begin has that of the first row.
  - expect: [begin, relation table=t lsn=0/0]
  - expect: insert new.id=1 new.v=a lsn=${begin.lsn}

  # The begin announces where the commit record starts. The commit's own position is where it ends.
  - expect: commit commit_lsn=${begin.final_lsn}
  - sql: select '${commit.lsn}'::pg_lsn > '${commit.commit_lsn}', '${commit.lsn}'
    returns: [true, "${commit.end_lsn}"]

  - expect: [begin, insert new.id=2, commit]
  - expect: [begin, relation columns=extra, insert new.id=3 new.extra=30, commit]
  - expect: nothing
