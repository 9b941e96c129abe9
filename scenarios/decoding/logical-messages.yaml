about: A transactional message shares its transaction's fate. Any other is sent at once, even before a rollback.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - slot: plain
    plugin: test_decoding
  - sql:
      - select pg_logical_emit_message(true, 'px', 'one')
      - begin
      - select pg_logical_emit_message(true, 'px', 'two')
      - select pg_logical_emit_message(false, 'px', 'three')
      - rollback

  - read: reader
    publication: p
    options: {messages: true}
  - expect: [begin, message transactional=true prefix=px content=one, commit]
  - expect: [message transactional=false content=three, nothing]

  - sql: select data from pg_logical_slot_peek_changes('plain', null, null) where data like 'message%'
    returns:
      - "message: transactional: 1 prefix: px, sz: 3 content:one"
      - "message: transactional: 0 prefix: px, sz: 5 content:three"

  # pgoutput sends none unless it is asked to.
  - read: reader
    publication: p
  - expect: [begin, commit]
    postgres: 14
  - expect: nothing
