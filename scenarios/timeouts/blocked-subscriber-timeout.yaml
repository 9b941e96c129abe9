about: A subscriber that waits for a lock stops reading, and the publisher times it out behind a closed window.
publisher:
  settings: {wal_sender_timeout: 2s}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: begin; lock t in share mode
    at: subscriber
    session: locker

  # The transaction is larger than the buffers on the way, so the request for a reply waits behind it.
  - sql: insert into t select generate_series(1, 40), repeat('x', 1000000)
  - log: terminating walsender process due to replication timeout
  - diagnosis: client-not-reading
    of: sub
  # The worker has heard nothing of it, and still waits.
  - until: select wait_event_type from pg_stat_subscription join pg_stat_activity using (pid)
    at: subscriber
    returns: Lock

  - sql: commit
    at: subscriber
    session: locker
  - until: select count(*) from t
    at: subscriber
    returns: 40
    within: 60s
