about: A subscription makes and drops a slot of its own name, or waits for one that is made by hand.
subscriber:
  settings: {log_min_messages: notice}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - log: 'NOTICE:  created replication slot "sub" on publisher'
    at: subscriber
  - sql: select slot_name, plugin, temporary from pg_replication_slots
    returns: [sub, pgoutput, false]
  - sql: drop subscription sub
    at: subscriber
  - sql: select count(*) from pg_replication_slots
    returns: 0

  - subscribe: manual
    publication: p
    with: {create_slot: false, slot_name: m, copy_data: false}
  - &failure
    log: '08P01 ERROR:  could not start WAL streaming: ERROR:  replication slot "m" does not exist'
    at: subscriber
  - *failure
  - slot: m
  - sql: insert into t values (1, 'a')
  - same: t
