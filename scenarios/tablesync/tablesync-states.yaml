about: A table's first copy goes through the states i, d, f, s and r, in a worker of its own.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t values (1, 'a')
  - subscribe: sub
    publication: p
    with: {enabled: false}
  - sql: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: i

  # Each of these holds the table in one state.
  - rule:
      - delay query match=^COPY
      - delay query match='^START_REPLICATION SLOT "pg_'
      - delay keepalive slot=sub
  - sql: alter subscription sub enable
    at: subscriber

  # d: the data is being copied, by a worker beside the launcher and the apply worker.
  - log: logical replication table synchronization worker for subscription "sub", table "t" has started
    at: subscriber
  - log: '"fault":"delay query match=\^COPY"'
    at: proxy
  - sql: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [d, 0]
  - sql: select count(*) from pg_stat_activity where backend_type like 'logical replication %'
    at: subscriber
    returns: 3

  # f: the copy is finished and visible. The worker has yet to catch up with later changes.
  - clear: delay query match=^COPY
  - log: '"fault":"delay query match=.\^START_REPLICATION'
    at: proxy
  - sql: select srsubstate, (select count(*) from t) from pg_subscription_rel
    at: subscriber
    returns: [f, 1]

  # s: it has caught up, and leaves. The apply worker has yet to reach the same position.
  - clear: delay query match='^START_REPLICATION SLOT "pg_'
  - log: logical replication table synchronization worker for subscription "sub", table "t" has finished
    at: subscriber
  - sql: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: s

  # r: ready. The apply worker has taken over.
  - clear: all
  - until: select srsubstate, srsublsn is not null from pg_subscription_rel
    at: subscriber
    returns: [r, true]
