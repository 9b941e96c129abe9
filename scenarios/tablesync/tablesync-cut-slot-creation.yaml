about: If the reply that announces a table's slot is lost, the next worker drops that slot and starts over.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: insert into t values (1, 'a')
  - subscribe: sub
    publication: p
    with: {enabled: false}
  - sql: |
      select format('pg_%s_sync_%s_%s', srsubid, srrelid, system_identifier)
      from pg_subscription_rel, pg_control_system()
    at: subscriber
    save: slot

  # The second rule holds the next worker, so that what the first one left can be seen.
  - rule:
      - cut before any from=server slot=${slot} times=1
      - delay query match=^DROP_REPLICATION_SLOT
  - sql: alter subscription sub enable
    at: subscriber
  - log: '08P01 ERROR:  could not create replication slot "${slot}"'
    at: subscriber
  - log: '"fault":"delay query'
    at: proxy
  - sql: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: d
  - sql: select slot_name from pg_replication_slots order by slot_name
    returns: ["${slot}", sub]

  - clear: all
  - until: select srsubstate from pg_subscription_rel
    at: subscriber
    returns: r
  - same: t
  - log: "command: CREATE_REPLICATION_SLOT \"${slot}\""
    count: 2
  - sql: select slot_name from pg_replication_slots
    returns: sub
