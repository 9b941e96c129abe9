about: A TRUNCATE of several tables is one message, which lists them and carries its options.
steps:
  - sql: create table t (id int primary key, v text); create table u (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table t, u; insert into t values (1, 'a'); insert into u values (1)
  - subscribe: sub
    publication: p
  - same: [t, u]
  - slot: reader
  - slot: plain
    plugin: test_decoding

  - sql: truncate t, u restart identity cascade
  - read: reader
    publication: p
  - expect:
      - begin
      - relation table=t
      - relation table=u
      - truncate tables=t tables=u restart_identity=true cascade=true
      - commit
  - sql: select data from pg_logical_slot_peek_changes('plain', null, null) where data like 'table%'
    returns: "table public.t, public.u: TRUNCATE: restart_seqs cascade"
  - until: select (select count(*) from t), (select count(*) from u)
    at: subscriber
    returns: [0, 0]
