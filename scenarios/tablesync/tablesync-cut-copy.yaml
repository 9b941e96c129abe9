about: A copy that is cut off leaves no rows. The next worker makes a new slot and copies everything again.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t select generate_series(1, 100)

  # The second rule holds the next worker, so that what the first one left can be seen.
  - rule:
      - cut before copy nth=50
      - delay query match=^DROP_REPLICATION_SLOT
  - subscribe: sub
    publication: p
  - log: '08006 CONTEXT:  COPY t, line 50'
    at: subscriber
  - log: '"fault":"delay query'
    at: proxy
  - sql: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [d, 0]

  - clear: all
  - until: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [r, 100]
  - log: "command: CREATE_REPLICATION_SLOT \"pg_"
    count: 2
