about: A subscription fails on a slot of wal2json or decoderbufs just as on one of test_decoding.
matrix: {plugin: [wal2json, decoderbufs]}
requires: {plugins: "${plugin}"}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - slot: other
    plugin: ${plugin}
  - subscribe: sub
    publication: p
    with: {create_slot: false, slot_name: other, copy_data: false}
  - &failure
    log: '08P01 ERROR:  could not start WAL streaming: ERROR:  option "proto_version" = "\d" is unknown'
    at: subscriber
  - *failure
