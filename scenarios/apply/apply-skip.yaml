about: ALTER SUBSCRIPTION ... SKIP leaves out the whole transaction that fails, its harmless rows too.
requires: {postgres: ">=15"}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {disable_on_error: true}
  - sql: insert into t values (1, 'local')
    at: subscriber
  - sql:
      - insert into t values (1, 'conflicts'), (2, 'harmless')
      - insert into t values (3, 'next')
  - log: subscription "sub" has been disabled because of an error
    at: subscriber

  # The error's context names the position to skip, which is that of the commit record.
  - log: finished at ([0-9A-F/]+)
    at: subscriber
    save: lsn
  - log: '"type":"commit".*"commit_lsn":"${lsn}"'
    at: proxy
  - sql:
      - alter subscription sub skip (lsn = '${lsn}')
      - alter subscription sub enable
    at: subscriber

  - log: logical replication starts skipping transaction at LSN ${lsn}
    at: subscriber
  - log: logical replication completed skipping transaction at LSN ${lsn}
    at: subscriber
  - until: select * from t order by id
    at: subscriber
    returns: [[1, local], [3, next]]
  - sql: select subskiplsn from pg_subscription
    at: subscriber
    returns: 0/0
