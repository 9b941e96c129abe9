about: A fast shutdown waits until each consumer has acknowledged all that it was sent.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: insert into t values (1, 'a')
  - read: reader
    publication: p
    silent: true
  - expect: [begin, relation, insert new.id=1, commit]

  - stop: publisher
    wait: false
  - expect: keepalive reply=true
  - diagnosis: shutdown-blocked
  - log: database system is shut down
    count: 0

  - ack: keepalive
  - expect: closed tag='COPY 0'
  - log: database system is shut down
