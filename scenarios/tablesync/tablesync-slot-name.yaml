about: Each table is copied through a permanent slot of its own, named from three numbers of the subscriber's.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - rule:
      - delay query match=^COPY
      - delay query match='^START_REPLICATION SLOT "pg_'
  - subscribe: sub
    publication: p
  - sql: select oid from pg_subscription
    at: subscriber
    save: subscription
  - sql: select 't'::regclass::oid
    at: subscriber
    save: table
  - sql: select system_identifier from pg_control_system()
    at: subscriber
    save: system

  - sql: select slot_name, temporary, active from pg_replication_slots where slot_name <> 'sub'
    returns: ["pg_${subscription}_sync_${table}_${system}", false, false]

  # Once the copy is committed, the table has an origin of its own too.
  - clear: delay query match=^COPY
  - log: '"fault":"delay query match=.\^START_REPLICATION'
    at: proxy
  - sql: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: f
  - sql: select roname from pg_replication_origin order by roname
    at: subscriber
    returns: ["pg_${subscription}", "pg_${subscription}_${table}"]

  - clear: all
  - until: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: r
  - sql: select slot_name from pg_replication_slots
    returns: sub
