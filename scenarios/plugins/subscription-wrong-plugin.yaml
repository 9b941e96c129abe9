about: A subscription accepts a slot of another plugin, and then fails again and again on pgoutput's options.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - slot: plain
    plugin: test_decoding
  - sql: insert into t values (1, 'a')
  - subscribe: sub
    publication: p
    with: {create_slot: false, slot_name: plain, copy_data: false}

  - log: '08P01 ERROR:  could not start WAL streaming: ERROR:  option "proto_version" = "2" is unknown'
    at: subscriber
    postgres: 14
  - log: '08P01 ERROR:  could not start WAL streaming: ERROR:  option "proto_version" = "3" is unknown'
    at: subscriber
    postgres: 15
  - log: '08P01 ERROR:  could not start WAL streaming: ERROR:  option "proto_version" = "4" is unknown'
    at: subscriber
    postgres: ">=16"

  - &another_attempt {log: "08P01 ERROR:  could not start WAL streaming", at: subscriber}
  - *another_attempt
  - sql: select count(*) from t
    at: subscriber
    returns: 0
