about: A lost ACK gives a subscriber no duplicate, since it restarts from the position that it stored itself.
steps:
  # Without a key, a row that was applied twice would show.
  - sql: create table t (id int, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - rule: drop ack
  - sql: insert into t values (1, 'a')
  - same: t
  - sql: select remote_lsn from pg_replication_origin_status where external_id ~ '^pg_\d+$'
    at: subscriber
    save: applied

  - rule: cut before begin times=1
  - sql: insert into t values (2, 'b')
  - log: START_REPLICATION SLOT "sub" LOGICAL ${applied}
  - same: t

  # The slot alone would have sent the first row again.
  - sql: select confirmed_flush_lsn < '${applied}' from pg_replication_slots where slot_name = 'sub'
    returns: true
  - log: '"new":\{"id":"1"'
    at: proxy
    count: 1
