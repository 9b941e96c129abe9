about: wal2json gives one JSON object for each transaction, with its changes in an array.
requires: {plugins: wal2json}
steps:
  - slot: json
    plugin: wal2json
  - sql: create table t (id int primary key, v text)
  - sql: insert into t values (1, 'a')

  - sql: select data from pg_logical_slot_peek_changes('json', null, null)
    returns:
      - '{"change":[]}'
      - "{\"change\":[{\"kind\":\"insert\",\"schema\":\"public\",\"table\":\"t\",\"columnnames\":[\"id\",\"v\"],\
        \"columntypes\":[\"integer\",\"text\"],\"columnvalues\":[1,\"a\"]}]}"
  - sql: select data like E'{\n\t"change"%' from pg_logical_slot_peek_changes('json', null, null, 'pretty-print', 'on')
    returns: [true, true]
