about: A cut after the copy has been committed costs no second copy. The next worker only catches up.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t select generate_series(1, 100)

  # The first attempt to catch up is cut. The second is held, so that the state can be seen.
  - rule:
      - cut before query match='^START_REPLICATION SLOT "pg_' times=1
      - delay query match='^START_REPLICATION SLOT "pg_'
  - subscribe: sub
    publication: p
  - log: "08P01 ERROR:  could not start WAL streaming"
    at: subscriber
  - log: '"fault":"delay query'
    at: proxy
  - sql: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [f, 100]

  - clear: all
  - until: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [r, 100]
  - log: "command: CREATE_REPLICATION_SLOT \"pg_"
    count: 1
