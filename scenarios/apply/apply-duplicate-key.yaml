about: One conflicting row stops its whole transaction and every later one, until the local row is deleted.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: insert into t values (1, 'local')
    at: subscriber
  - sql:
      - insert into t values (1, 'a'), (2, 'b')
      - insert into t values (3, 'c')

  - log: '23505 ERROR:  duplicate key value violates unique constraint "t_pkey"'
    at: subscriber
    postgres: "<18"
  - log: '23505 ERROR:  conflict detected on relation "public.t": conflict=insert_exists'
    at: subscriber
    postgres: ">=18"
  - log: CONTEXT:.* finished at [0-9A-F]+/[0-9A-F]+$
    at: subscriber
    postgres: ">=15"
  - sql: select * from t
    at: subscriber
    returns: [1, local]

  - sql: delete from t
    at: subscriber
  - until: select * from t order by id
    at: subscriber
    returns: [[1, a], [2, b], [3, c]]
