about:
  An unread slot keeps dead catalog rows, so that old changes decode with the names of their time.
  User rows still go.
publisher:
  settings: {log_min_messages: info}
steps:
  - sql: create table t (id int primary key, old_name text); create table other (id int)
  - slot: plain
    plugin: test_decoding
  - sql: select catalog_xmin is not null, xmin from pg_replication_slots where slot_name = 'plain'
    returns: [true, null]

  - sql:
      - insert into t values (1, 'a')
      - alter table t rename old_name to new_name
      - insert into t values (2, 'b')
      - drop table t
      - insert into other values (1)
      - delete from other
      - vacuum other
      - vacuum verbose pg_attribute
  - sql: select pg_relation_size('other')
    returns: 0
  - log: '[1-9]\d* dead row versions cannot be removed yet'
    postgres: 14
  - log: '[1-9]\d* are dead but not yet removable'
    postgres: ">=15"
  - sql: select data from pg_logical_slot_peek_changes('plain', null, null) where data like 'table public.t:%'
    returns:
      - "table public.t: INSERT: id[integer]:1 old_name[text]:'a'"
      - "table public.t: INSERT: id[integer]:2 new_name[text]:'b'"

  # What keeps dead user rows is an open snapshot, or a prepared transaction.
  - sql: begin isolation level repeatable read; select 1
    session: snapshot
  - sql: [insert into other values (1), delete from other, vacuum other]
  - &kept {sql: select pg_relation_size('other'), returns: 8192}
  - sql: prepare transaction 'g'
    session: snapshot
  - sql: [insert into other values (2), delete from other, vacuum other]
  - *kept
