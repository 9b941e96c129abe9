about: One row of a published table that the subscriber lacks stops all of its tables, even without a refresh.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: create table n (id int primary key); alter publication p add table n
  - sql: alter subscription sub refresh publication
    at: subscriber
    fails: 42P01 relation "public.n" does not exist

  - sql:
      - insert into n values (1)
      - insert into t values (1, 'a')
  - &failure
    log: '55000 ERROR:  logical replication target relation "public.n" does not exist'
    at: subscriber
  - *failure
  - sql: select count(*) from t
    at: subscriber
    returns: 0

  - sql: create table n (id int primary key)
    at: subscriber
  - same: t
