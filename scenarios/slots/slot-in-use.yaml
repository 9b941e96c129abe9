about: A slot has one user at a time. Nobody else can stream or drop it, not even while it is being created.
requires: {programs: pg_recvlogical}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: select active_pid from pg_replication_slots
    save: holder

  - read: sub
    fails: 55006 replication slot "sub" is active for PID ${holder}
  - sql: select pg_drop_replication_slot('sub')
    fails: 55006 replication slot "sub" is active for PID ${holder}
  - sql: select pg_create_logical_replication_slot('sub', 'pgoutput')
    fails: 42710

  - consumer: recvlogical
    run: pg_recvlogical -d "$PGDATABASE" --slot sub --start --file -
  - log: replication slot "sub" is active for PID ${holder}
    at: recvlogical
  - log: waiting 5 seconds to try again
    at: recvlogical
  - diagnosis: slot-in-use
    of: sub

  # An open write holds up the creation of a slot.
  - sql: begin; insert into t values (1, 'a')
    session: writer
  - sql: select pg_create_logical_replication_slot('unfinished', 'pgoutput')
    blocks: true
  - read: unfinished
    fails: 55006 replication slot "unfinished" is active for PID
