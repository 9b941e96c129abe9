about: Values travel as text, so a changed type goes unnoticed until a value does not fit the subscriber's.
steps:
  - sql: create table t (id int primary key, v int)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - sql:
      - alter table t alter v type text
      - insert into t values (1, '12')
      - insert into t values (2, 'abc')
      - insert into t values (3, '13')
  - log: '22P02 ERROR:  invalid input syntax for type integer: "abc"'
    at: subscriber
  - until: select v from t
    at: subscriber
    returns: 12

  - sql: alter table t alter v type text
    at: subscriber
  - until: select v from t order by id
    at: subscriber
    returns: [12, abc, 13]
