about: A worker that fails is started again after wal_retrieve_retry_interval, and fails again, without end.
subscriber:
  settings: {wal_retrieve_retry_interval: 200ms}
steps:
  - sql: select boot_val, unit from pg_settings where name = 'wal_retrieve_retry_interval'
    at: subscriber
    returns: [5000, ms]
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - &start {log: logical replication apply worker for subscription "sub" has started, at: subscriber}
  - sql: insert into t values (1, 'local') returning clock_timestamp()
    at: subscriber
    save: before
  - sql: insert into t values (1, 'a')

  - &failure {log: 23505 ERROR, at: subscriber}
  - log: background worker "logical replication worker" \(PID \d+\) exited with exit code 1
    at: subscriber
    postgres: "<17"
  - log: background worker "logical replication apply worker" \(PID \d+\) exited with exit code 1
    at: subscriber
    postgres: ">=17"
  - *start
  - *failure
  - *start
  - *failure
  - *start
  - *failure

  # Three new starts have two whole intervals between them.
  - sql: select clock_timestamp() - '${before}' >= '400ms'
    at: subscriber
    returns: true
  - diagnosis: poison-message
