about: A subscriber gives up on a walsender that is too busy to answer, and then finds the slot still held by it.
requires: {own_server: true}
subscriber:
  settings: {wal_receiver_timeout: 2s}
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: select active_pid from pg_replication_slots where slot_name = 'sub'
    save: walsender

  # A walsender that passes over the rows of a table rewrite reads and sends nothing meanwhile. That
  # takes millions of rows, so here it is stopped instead. Its host still acknowledges every packet.
  - sql: copy (select where false) to program 'kill -STOP ${walsender}'
  - log: "08006 ERROR:  terminating logical replication worker due to timeout"
    at: subscriber
  - log: replication slot "sub" is active for PID ${walsender}
  - diagnosis: server-busy
    of: sub

  - sql: copy (select where false) to program 'kill -CONT ${walsender}'
  - sql: insert into t values (1)
  - same: t
