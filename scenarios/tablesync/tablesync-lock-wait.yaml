about:
  Locks on the subscriber's tables hold up the copy without any error.
  Two workers wait, and the third table queues.
steps:
  - sql: create table a (id int); create table b (id int); create table c (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table a, b, c
  - sql: begin; lock a, b, c in share mode
    at: subscriber
    session: locker
  - subscribe: sub
    publication: p

  - until: |
      select wait_event_type, wait_event
      from pg_stat_subscription join pg_stat_activity using (pid) where relid > 0
    at: subscriber
    returns: [[Lock, relation], [Lock, relation]]
  - sql: show max_sync_workers_per_subscription
    at: subscriber
    returns: 2
  - sql: select srsubstate from pg_subscription_rel order by srsubstate
    at: subscriber
    returns: [d, d, i]
  - log: ERROR
    at: subscriber
    count: 0

  - sql: commit
    at: subscriber
    session: locker
  - until: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: [r, r, r]
