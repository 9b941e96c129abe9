about: Where there is no SKIP, a failing transaction is left out by moving the subscription's origin to its end.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: alter subscription sub skip (lsn = '0/1')
    at: subscriber
    fails: 42601
    postgres: 14

  - sql: insert into t values (1, 'local')
    at: subscriber
  - sql: insert into t values (1, 'conflicts') returning xmin
    save: xid
  - sql: insert into t values (2, 'next')
  - log: 23505 ERROR
    at: subscriber
  - log: '"type":"commit".*"xid":${xid},.*"end_lsn":"([^"]+)"'
    at: proxy
    save: end

  # The origin can be moved only once the worker has let go of it.
  - sql: alter subscription sub disable
    at: subscriber
  - until: select pg_replication_origin_advance('pg_' || oid, '${end}') is not null from pg_subscription
    at: subscriber
  - sql: alter subscription sub enable
    at: subscriber
  - until: select * from t order by id
    at: subscriber
    returns: [[1, local], [2, next]]
