about: Columns that only the subscriber has get its defaults on insert, and are left alone by updates.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: alter table t add column plain text, add column defaulted text default 'local'
    at: subscriber
  - subscribe: sub
    publication: p

  - sql: insert into t values (1, 'a')
  - until: select * from t
    at: subscriber
    returns: [1, a, null, local]

  - sql: update t set plain = 'kept', defaulted = 'kept too'
    at: subscriber
  - sql: update t set v = 'b'
  - until: select * from t
    at: subscriber
    returns: [1, b, kept, kept too]

  # NOT NULL without a default can never be met.
  - sql: alter table t alter plain set not null
    at: subscriber
  - sql: insert into t values (2, 'c')
  - &failure {log: '23502 ERROR:  null value in column "plain"', at: subscriber}
  - *failure
