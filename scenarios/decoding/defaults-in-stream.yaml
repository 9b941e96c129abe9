about: Serial and default values are in the stream. A generated column is missing from pgoutput's.
steps:
  - sql: |
      create table t (
        id serial primary key,
        state text default 'new',
        price int,
        doubled int generated always as (price * 2) stored
      );
      create publication p for table t
  - slot: reader
  - slot: plain
    plugin: test_decoding
  - sql: insert into t (price) values (21)

  - read: reader
    publication: p
  - expect: [begin, relation, insert new.id=1 new.state=new new.price=21, commit]
  - log: '"type":"insert".*"new":\{"id":"1","state":"new","price":"21"\}'
    at: proxy

  - sql: select data from pg_logical_slot_peek_changes('plain', null, null) where data like 'table%'
    returns: "table public.t: INSERT: id[integer]:1 state[text]:'new' price[integer]:21 doubled[integer]:42"

  # Since PostgreSQL 18 a publication can ask for it.
  - sql: alter publication p set (publish_generated_columns = stored); insert into t (price) values (4)
    postgres: ">=18"
  - expect: [begin, relation, insert new.price=4 new.doubled=8, commit]
    postgres: ">=18"
