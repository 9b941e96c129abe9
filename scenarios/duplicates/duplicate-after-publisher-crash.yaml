about: A slot's position is saved lazily, so a publisher's crash brings acknowledged transactions back.
steps:
  - sql: create table t (id int, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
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
  - same: t

  - crash: publisher
  - expect: closed
  - sql: select confirmed_flush_lsn < '${commit.end_lsn}' from pg_replication_slots where slot_name = 'reader'
    returns: true
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit]
  - ack: commit
  - expect: [begin, insert new.id=2, commit]
  - ack: commit
  # What was taken through SQL comes back too.
  - sql: select count(*) from pg_logical_slot_peek_changes('polled', null, null) where data like 'table%'
    returns: 2

  # A checkpoint after the ACKs does not save them.
  - sql: checkpoint
  - crash: publisher
  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1, commit, begin, insert new.id=2, commit]

  # The subscriber keeps its own position, and gains no duplicate.
  - sql: insert into t values (3, 'c')
  - same: t
