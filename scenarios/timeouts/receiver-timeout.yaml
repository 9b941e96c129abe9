about: A subscriber that hears nothing asks for a reply once, gives up at wal_receiver_timeout, and reconnects.
subscriber:
  settings: {wal_receiver_timeout: 2s}
servers:
  hasty:
    settings: {wal_receiver_timeout: 1s}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber, hasty]
  - sql: create publication p for table t
  - subscribe: healthy
    at: hasty
    publication: p
    with: {copy_data: false}

  - rule: [drop data slot=sub, drop keepalive slot=sub]
  - subscribe: sub
    publication: p
    with: {copy_data: false}
  - log: 'conn (\d+): streaming slot "sub"'
    at: proxy
    save: first
  - sql: insert into t values (1, 'a')

  - log: "08006 ERROR:  terminating logical replication worker due to timeout"
    at: subscriber
  - log: '"type":"ack".*"reply":true,"conn":${first},'
    at: proxy
    count: 1
  - log: 'conn (\d+): streaming slot "sub"'
    at: proxy

  # An idle worker wakes once a second. At 1s it gives up on a healthy link before it has asked.
  - log: "08006 ERROR:  terminating logical replication worker due to timeout"
    at: hasty
