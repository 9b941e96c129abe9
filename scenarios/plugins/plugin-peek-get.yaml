about: Peeking leaves changes in the slot and getting takes them out. pg_recvlogical prints the same lines.
requires: {programs: pg_recvlogical}
steps:
  - sql: create table t (id int primary key, v text)
  - slot: polled
    plugin: test_decoding
  - slot: binary_only
  - exec: pg_recvlogical -d "$PGDATABASE" --slot streamed --create-slot
  - sql: select plugin from pg_replication_slots where slot_name = 'streamed'
    returns: test_decoding
  - sql: insert into t values (1, 'a') returning xmin
    save: xid

  - sql: select data from pg_logical_slot_peek_changes('polled', null, null)
    returns: &lines
      - BEGIN ${xid}
      - "table public.t: INSERT: id[integer]:1 v[text]:'a'"
      - COMMIT ${xid}
  - sql: select data from pg_logical_slot_get_changes('polled', null, null)
    returns: *lines
  - sql: select data from pg_logical_slot_get_changes('polled', null, null)
    returns: []

  - sql: select pg_current_wal_flush_lsn()
    save: end
  - exec: pg_recvlogical -d "$PGDATABASE" --slot streamed --start --endpos ${end} --file -
    prints:
      - ^BEGIN ${xid}$
      - "^table public.t: INSERT: id\\[integer\\]:1 v\\[text\\]:'a'$"
      - ^COMMIT ${xid}$

  - sql: select pg_logical_slot_peek_changes('binary_only', null, null, 'proto_version', '1', 'publication_names', 'p')
    fails: 0A000 logical decoding output plugin "pgoutput" produces binary output, but function
