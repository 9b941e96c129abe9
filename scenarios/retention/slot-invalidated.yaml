about: A slot that falls more than max_slot_wal_keep_size behind is given up at a checkpoint, and cannot be read again.
publisher:
  initdb: --wal-segsize=1
  settings: {max_wal_size: 4MB, min_wal_size: 2MB}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: s
    publication: p
    with: {enabled: false, copy_data: false}
  - sql: select wal_status from pg_replication_slots
    returns: reserved

  - sql: do $$ begin for id in 1..10 loop insert into t values (id); perform pg_switch_wal(); end loop; end $$
  - sql: checkpoint
  - sql: select wal_status from pg_replication_slots
    returns: extended

  - sql: [alter system set max_slot_wal_keep_size = '2MB', select pg_reload_conf()]
  - until: select wal_status from pg_replication_slots
    returns: unreserved

  - until: checkpoint; select wal_status, restart_lsn from pg_replication_slots
    returns: [lost, null]
  - log: invalidating slot "s" because its restart_lsn \S+ exceeds max_slot_wal_keep_size
    postgres: "<16"
  - log: invalidating obsolete replication slot "s"
    postgres: ">=16"

  - read: s
    fails: 55000 cannot read from logical replication slot "s"
    postgres: "<16"
  - read: s
    fails: 55000 can no longer get changes from replication slot "s"
    postgres: ">=16, <18"
  - read: s
    fails: 55000 can no longer access replication slot "s"
    postgres: ">=18"
  - sql: alter subscription s enable
    at: subscriber
  - log: '08P01 ERROR:  could not start WAL streaming: ERROR:  can.* replication slot "s"'
    at: subscriber
