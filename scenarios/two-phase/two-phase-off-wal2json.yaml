about: wal2json knows nothing of two-phase commit, so a two-phase slot behaves like an ordinary one.
requires: {plugins: wal2json}
steps:
  - sql: create table t (id int primary key)
  - slot: json
    plugin: wal2json
    two_phase: true
  - sql: begin; insert into t values (1); prepare transaction 'first'
  - sql: begin; insert into t values (2); prepare transaction 'second'
  - sql: &changes select data::json->'change'->0->'columnvalues' from pg_logical_slot_get_changes('json', null, null)
    returns: []

  - sql: [commit prepared 'first', rollback prepared 'second']
  - sql: *changes
    returns: "[1]"
