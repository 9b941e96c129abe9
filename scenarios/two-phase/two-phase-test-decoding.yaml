about: A two-phase slot decodes a transaction at PREPARE, and later says only how it ended.
matrix: {end: [COMMIT, ROLLBACK]}
steps:
  - sql: create table t (id int primary key, v text)
  - slot: plain
    plugin: test_decoding
    two_phase: true
  - sql: begin; insert into t values (1, 'a') returning xmin
    save: xid
  - sql: prepare transaction 'g'

  - sql: select data from pg_logical_slot_get_changes('plain', null, null)
    returns:
      - BEGIN ${xid}
      - "table public.t: INSERT: id[integer]:1 v[text]:'a'"
      - PREPARE TRANSACTION 'g', txid ${xid}

  - sql: ${end} PREPARED 'g'
  - sql: select data from pg_logical_slot_get_changes('plain', null, null)
    returns: ${end} PREPARED 'g', txid ${xid}
