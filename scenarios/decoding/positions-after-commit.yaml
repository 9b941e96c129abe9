about: Once a subscriber has applied a commit, every position on both sides reaches that commit's end.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: insert into t values (1, 'a') returning xmin
    save: xid
  - log: '"type":"commit".*"xid":${xid},.*"end_lsn":"([^"]+)"'
    at: proxy
    save: end
  - same: t

  # The subscriber's own record is an origin, named after the subscription's oid. It is exact.
  - until: |
      select remote_lsn, local_lsn > '0/0'
      from pg_replication_origin_status join pg_subscription s on external_id = 'pg_' || s.oid
    at: subscriber
    returns: ["${end}", true]

  # The others may be further on, since keepalives move them too.
  - until: select least(received_lsn, latest_end_lsn) >= '${end}' from pg_stat_subscription
    at: subscriber
  - until: select '${end}' <= all (array[sent_lsn, write_lsn, flush_lsn, replay_lsn]) from pg_stat_replication
  - until: select confirmed_flush_lsn >= '${end}' from pg_replication_slots
