about: A standby has no copy of an ordinary slot, so after a failover the subscription cannot go on.
servers:
  standby: {standby_of: publisher}
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - sql: insert into t values (1)
  - caught_up: sub
  - replayed: standby

  - stop: publisher
    mode: immediate
  - promote: standby
    takes_over: true
    label: failover
  - sql: insert into t values (2)
  - log: replication slot "sub" does not exist
    at: subscriber
    since: failover

  # A new slot starts at the present, so the row written in between never arrives.
  - slot: sub
  - sql: insert into t values (3)
  - caught_up: sub
  - sql: select id from t order by id
    at: subscriber
    returns: [1, 3]
