about: A subscriber does not notice a transaction that went missing on the way, and never gets it again.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - rule: drop txn new.id=1 times=1
  - sql:
      - insert into t values (1, 'swallowed')
      - insert into t values (2, 'forwarded')
  - until: select id from t
    at: subscriber
    returns: 2
  - log: ERROR
    at: subscriber
    count: 0

  # It reconnects after the last transaction that it applied, which is past the lost one.
  - rule: cut before insert times=1
  - sql: insert into t values (3, 'after a reconnect')
  - until: select id from t order by id
    at: subscriber
    returns: [2, 3]
