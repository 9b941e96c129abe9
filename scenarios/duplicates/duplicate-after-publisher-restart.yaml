about: Before PostgreSQL 17, even a clean restart of the publisher brings acknowledged transactions back.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - slot: polled
    plugin: test_decoding

  # Every 15s the server notes its running transactions in the WAL, and an ACK that reaches such a note does get
  # the slot saved. Writing in one go, and past the last commit, keeps a note from landing there.
  - sql: |
      do $$ begin
        insert into t values (1, 'a'); commit;
        insert into t values (2, 'b'); commit;
        insert into t values (0, 'padding'); rollback;
      end $$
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
