about: A column that is added on the publisher alone stops replication at the next row, until the subscriber has it too.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  # DDL is not replicated, and by itself does no harm.
  - sql: alter table t add column x int
  - sql: select pg_current_wal_flush_lsn()
    save: altered
  - until: select confirmed_flush_lsn >= '${altered}' from pg_replication_slots
  - sql: select x from t
    at: subscriber
    fails: 42703

  # Every row now carries the column, whether or not the insert names it.
  - sql: insert into t (id, v) values (1, 'a')
  - &failure
    log: '55000 ERROR:  logical replication target relation "public.t" is missing replicated column: "x"'
    at: subscriber
  - *failure

  - sql: alter table t add column x int
    at: subscriber
  - same: t
