about: A subscriber applies a transaction that arrives twice. Only a key turns that into an error.
steps:
  - sql: create table keyless (id int, v text); create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table keyless, t
  - subscribe: sub
    publication: p

  - rule: duplicate txn table=keyless times=1
  - sql: insert into keyless values (1, 'a')
  - until: select count(*) from keyless
    at: subscriber
    returns: 2
  - log: 23505 ERROR
    at: subscriber
    count: 0

  # The worker fails once, then reconnects past the transaction, which it has applied.
  - rule: duplicate txn table=t times=1
  - sql: insert into t values (1, 'a')
  - log: 23505 ERROR
    at: subscriber
  - sql: insert into t values (2, 'b')
  - same: t
  - log: 23505 ERROR
    at: subscriber
    count: 1
