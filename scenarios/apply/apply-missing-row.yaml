about: An update or delete of a row that the subscriber lacks is skipped. Before PostgreSQL 18 only DEBUG1 tells.
subscriber:
  settings: {log_min_messages: debug1}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t values (1, 'a'), (2, 'b')
  - subscribe: sub
    publication: p
    with: {copy_data: false}
  - sql:
      - update t set v = 'changed' where id = 1
      - delete from t where id = 2
      - insert into t values (3, 'c')

  - until: select * from t
    at: subscriber
    returns: [3, c]
  - log: "ERROR:"
    at: subscriber
    count: 0

  - log: 'DEBUG:  logical replication did not find row to be updated in replication target relation "t"'
    at: subscriber
    postgres: "<18"
  - log: 'DEBUG:  logical replication did not find row to be deleted in replication target relation "t"'
    at: subscriber
    postgres: "<18"
  - log: "LOG:  .* conflict=update_missing"
    at: subscriber
    postgres: ">=18"
  - log: "LOG:  .* conflict=delete_missing"
    at: subscriber
    postgres: ">=18"
  - until: select confl_update_missing, confl_delete_missing from pg_stat_subscription_stats
    at: subscriber
    returns: [1, 1]
    postgres: ">=18"
