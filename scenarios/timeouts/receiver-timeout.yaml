about: A subscriber that hears nothing asks for a reply once, gives up at wal_receiver_timeout, and reconnects.
subscriber:
  settings: {wal_receiver_timeout: 2s}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: select active_pid from pg_replication_slots where slot_name = 'sub'
    save: walsender

  - rule: [drop data, drop keepalive]
  - sql: insert into t values (1, 'a')
  - log: "08006 ERROR:  terminating logical replication worker due to timeout"
    at: subscriber
  - log: '"type":"ack".*"reply":true'
    at: proxy
    count: 1
  - until: select active_pid <> ${walsender} from pg_replication_slots where slot_name = 'sub'
