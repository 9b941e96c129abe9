about: decoderbufs gives three binary records for an insert, one each for the begin, the row and the commit.
requires: {plugins: decoderbufs}
steps:
  - sql: create table t (id int primary key, v text)
  - slot: protobuf
    plugin: decoderbufs
  - sql: insert into t values (1, 'a')

  - sql: select position('public.t' in data) > 0 from pg_logical_slot_peek_binary_changes('protobuf', null, null)
    returns: [false, true, false]
  - sql: select pg_logical_slot_peek_changes('protobuf', null, null)
    fails: 0A000 produces binary output
