about: A column that is dropped on the publisher alone does no harm. The subscriber's copy of it stays empty.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - sql: alter table t drop column v
  - sql: insert into t values (1)
  - until: select id, v from t
    at: subscriber
    returns: [1, null]
  - log: ERROR
    at: subscriber
    count: 0
