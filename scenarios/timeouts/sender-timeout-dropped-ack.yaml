about: When a healthy subscriber's ACKs are lost on the way, the publisher times it out.
publisher:
  settings: {wal_sender_timeout: 1s}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - rule: drop ack
  - sql: insert into t values (1, 'a')
  - log: terminating walsender process due to replication timeout
  # The subscriber is told nothing but the close.
  - log: "could not receive data from WAL stream: server closed the connection unexpectedly"
    at: subscriber

  - clear: all
  - sql: insert into t values (2, 'b')
  - same: t
