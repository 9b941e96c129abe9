about: With binary = true, values travel in their binary form. A type that has none still travels as text.
publisher:
  settings: {log_statement: all}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {binary: true}
  - log: COPY .* TO STDOUT WITH \(FORMAT binary\)
    postgres: ">=16"
  - log: COPY .* TO STDOUT$
    postgres: "<16"
  - sql: insert into t values (1, 'a')
  - same: t

  # After an insert's eight bytes of head, each value is a kind, a length and its bytes. aclitem has no send function.
  - sql: create table mixed (id int, right_to aclitem); create publication mixed for table mixed
  - slot: reader
  - sql: insert into mixed values (1, 'postgres=r/postgres')
  - sql: |
      select chr(get_byte(data, 8)), substr(data, 14, 4), chr(get_byte(data, 17)), encode(substr(data, 23), 'escape')
      from pg_logical_slot_peek_binary_changes('reader', null, null,
                                               'proto_version', '1', 'publication_names', 'mixed', 'binary', 'true')
      where chr(get_byte(data, 0)) = 'I'
    returns: [b, \x00000001, t, postgres=r/postgres]
