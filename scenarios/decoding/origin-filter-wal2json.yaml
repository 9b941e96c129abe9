about: wal2json leaves an origin out by its number. Its name does not work.
requires: {plugins: wal2json}
steps:
  - sql: create table t (id int primary key, v text)
  - sql: select pg_replication_origin_create('elsewhere')
    save: origin
  - slot: json
    plugin: wal2json
  - sql:
      - select pg_replication_origin_session_setup('elsewhere')
      - insert into t values (1, 'replayed')
    session: replayer

  - sql: select count(*) from pg_logical_slot_peek_changes('json', null, null, 'filter-origins', '${origin}')
    returns: 0
  - sql: select count(*) from pg_logical_slot_peek_changes('json', null, null, 'filter-origins', 'elsewhere')
    returns: 1
