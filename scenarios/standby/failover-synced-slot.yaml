about: A failover slot is synchronised to the standby, so a subscription loses nothing when the standby takes over.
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
  - sql: insert into t values (1)
  - caught_up: sub

  # The standby copies a slot only if its catalog_xmin is recent enough. Records of the running
  # transactions move it on, which on an idle primary takes some time unless they are asked for.
  - until: >
      select pg_log_standby_snapshot() is not null
      and (select catalog_xmin::text::bigint from pg_replication_slots where slot_name = 'sub')
          >= pg_snapshot_xmin(pg_current_snapshot())::text::bigint
  - replayed: standby
  - sql: select pg_sync_replication_slots()
    at: standby
  - sql: select slot_name, synced, temporary from pg_replication_slots
    at: standby
    returns: [sub, true, false]

  # This row reaches the standby, but not the subscriber.
  - rule: delay begin
  - sql: insert into t values (2)
  - log: rule 1 .* hit begin
    at: proxy
  - replayed: standby
  - stop: publisher
    mode: immediate
  - promote: standby
    takes_over: true
  - clear: all

  - sql: insert into t values (3)
  - caught_up: sub
  - sql: select id from t order by id
    at: subscriber
    returns: [1, 2, 3]
