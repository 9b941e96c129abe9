about: Before PostgreSQL 17, even a clean restart of the publisher brings acknowledged transactions back.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - slot: polled
    plugin: test_decoding
  - sql:
      - insert into t values (1, 'a')
      - insert into t values (2, 'b')
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]
  - ack: commit
  - expect: [begin, insert new.id=2, commit]
  - ack: commit
  - sql: select count(*) from pg_logical_slot_get_changes('polled', null, null) where data like 'table%'
    returns: 2

  - restart: publisher
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit, begin, insert new.id=2, commit]
    postgres: "<17"
  - expect: nothing

  # What was taken through SQL stays taken, on every version.
  - sql: select count(*) from pg_logical_slot_peek_changes('polled', null, null) where data like 'table%'
    returns: 0
