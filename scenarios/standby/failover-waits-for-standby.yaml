about: With synchronized_standby_slots, a failover slot sends nothing that the standby has not received, so a stopped standby stalls it.
requires: {postgres: ">=17"}
servers:
  standby: {standby_of: publisher}
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: [alter system set synchronized_standby_slots = 'standby', select pg_reload_conf()]
  - subscribe: sub
    publication: p
    with: {failover: true}

  - stop: standby
    label: outage
  - until: select not active from pg_replication_slots where slot_name = 'standby'
  - sql: insert into t values (1)
  - log: slot "standby" specified in parameter "?synchronized_standby_slots"? does not have active_pid
    since: outage
  - stays: select count(*) from t
    at: subscriber
    returns: 0
    for: 200ms

  - start: standby
  - same: t
