about: When the network carries nothing, the publisher times the subscriber out, and its close is lost too.
publisher:
  settings: {wal_sender_timeout: 2s}
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - rule: freeze before commit times=1
  - sql: insert into t values (1)
  - log: terminating walsender process due to replication timeout
  - diagnosis: network-silent
    of: sub
  - log: could not receive data from WAL stream
    at: subscriber
    count: 0

  - clear: all
  - log: could not receive data from WAL stream
    at: subscriber
  - same: t
