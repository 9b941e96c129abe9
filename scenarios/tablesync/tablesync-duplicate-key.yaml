about: A row that the subscriber already holds makes the copy fail again and again, until it is deleted.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t values (1, 'published')
  - sql: insert into t values (1, 'in the way')
    at: subscriber
  - subscribe: sub
    publication: p

  - &failure {log: '23505 ERROR:  duplicate key value violates unique constraint "t_pkey"', at: subscriber}
  - log: "CONTEXT:  COPY t, line 1"
    at: subscriber
  - *failure
  - sql: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: d

  # This setting spaces the attempts. Here it is short, and by default 5s.
  - sql: select boot_val, unit from pg_settings where name = 'wal_retrieve_retry_interval'
    at: subscriber
    returns: [5000, ms]

  - sql: delete from t
    at: subscriber
  - until: select srsubstate, (select v from t) from pg_subscription_rel
    at: subscriber
    returns: [r, published]
