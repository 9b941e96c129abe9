about: Changes that are made while a table is being copied wait for the copy, and are then applied once.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t values (1, 'to update'), (2, 'to delete')
  - rule: delay query match=^COPY
  - subscribe: sub
    publication: p

  - sql:
      - insert into t values (3, 'inserted')
      - update t set v = 'updated' where id = 1
      - delete from t where id = 2
  # The apply worker receives them and passes them by, since the table is not its own yet.
  - sql: select pg_current_wal_flush_lsn()
    save: written
  - until: select confirmed_flush_lsn >= '${written}' from pg_replication_slots where slot_name = 'sub'
  - sql: select count(*) from t
    at: subscriber
    returns: 0

  - clear: all
  - until: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: r
  - sql: select * from t order by id
    at: subscriber
    returns: [[1, updated], [3, inserted]]
  - log: 23505 ERROR
    at: subscriber
    count: 0
