about: The server asks a silent consumer for a reply at half of wal_sender_timeout, and hangs up at the whole.
publisher:
  settings: {wal_sender_timeout: 1s}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
    silent: true
  - expect: [begin, relation, insert new.id=1, commit]
  - sql: select clock_timestamp()
    save: last_heard
  - ack: commit

  # The consumer gets no error. Only the server's log gives the reason.
  - expect: [keepalive reply=true, closed code=none]
  - log: terminating walsender process due to replication timeout
  - sql: |
      select '${keepalive.sent_at}'::timestamptz - '${last_heard}' >= '0.5s', clock_timestamp() - '${last_heard}' >= '1s'
    returns: [true, true]
  - log: '"type":"keepalive".*"reply":true'
    at: proxy
    count: 1
  - until: select not active from pg_replication_slots

  # A reply keeps the connection alive, even with no position in it. Three requests take 1.5s.
  - read: reader
    publication: p
  - expect: [keepalive reply=true, keepalive reply=true, keepalive reply=true, nothing]
  - log: replication timeout
    count: 1
