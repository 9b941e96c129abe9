about: test_decoding shows an insert as three lines of text, and pgoutput as four binary messages.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - slot: plain
    plugin: test_decoding
  - sql: insert into t values (1, 'a') returning xmin
    save: xid

  - sql: select data from pg_logical_slot_peek_changes('plain', null, null)
    returns:
      - BEGIN ${xid}
      - "table public.t: INSERT: id[integer]:1 v[text]:'a'"
      - COMMIT ${xid}

  # The first byte tells the kind: begin, relation, insert, commit.
  - sql: |
      select chr(get_byte(data, 0))
      from pg_logical_slot_peek_binary_changes('reader', null, null, 'proto_version', '1', 'publication_names', 'p')
    returns: [B, R, I, C]
