about: A transaction that was replayed from elsewhere names its origin, and a consumer can have it left out.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - sql: select pg_replication_origin_create('elsewhere')
  - slot: reader
  - slot: plain
    plugin: test_decoding
  - sql:
      - select pg_replication_origin_session_setup('elsewhere')
      - insert into t values (1, 'replayed')
    session: replayer

  - read: reader
    publication: p
  - expect: [begin, origin name=elsewhere, relation, insert new.id=1, commit]

  - sql: select count(*) from pg_logical_slot_peek_changes('plain', null, null) where data like 'table%'
    returns: 1
  - sql: |
      select count(*) from pg_logical_slot_peek_changes('plain', null, null, 'only-local', 'on')
      where data like 'table%'
    returns: 0

  # pgoutput has had such an option since PostgreSQL 16.
  - read: reader
    publication: p
    options: {origin: none}
    postgres: ">=16"
  - expect: nothing
    postgres: ">=16"
  - read: reader
    publication: p
    options: {origin: none}
    fails: "XX000 unrecognized pgoutput option: origin"
    postgres: "<16"
