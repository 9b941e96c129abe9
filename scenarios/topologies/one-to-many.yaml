about: Each subscriber has a slot of its own, so one that is away holds up no other, and catches up later.
servers: {away: {}}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber, away]
  - sql: create publication p for table t
  - subscribe: present
    publication: p
  - subscribe: absent
    at: away
    publication: p

  - sql: alter subscription absent disable
    at: away
  - until: select not active from pg_replication_slots where slot_name = 'absent'
  - sql: insert into t values (1, 'a')
  - sql: select pg_current_wal_flush_lsn()
    save: written
  - same: t
  - until: select slot_name, confirmed_flush_lsn >= '${written}' from pg_replication_slots order by slot_name
    returns: [[absent, false], [present, true]]

  - sql: alter subscription absent enable
    at: away
  - same: t
    at: away
  - until: select confirmed_flush_lsn >= '${written}' from pg_replication_slots where slot_name = 'absent'
