about: A subscription can take its changes from a standby, where a paused replay holds them back.
requires: {postgres: ">=16"}
servers:
  standby: {standby_of: publisher}
steps:
  - sql: create table t (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t; insert into t values (1)
  - replayed: standby
  - subscribe: sub
    publication: p
    to: standby

  - sql: select pg_wal_replay_pause()
    at: standby
  - until: select pg_get_wal_replay_pause_state()
    at: standby
    returns: paused
  - sql: insert into t values (2)
  - stays: select count(*) from t
    at: subscriber
    returns: 1
    for: 200ms

  - sql: select pg_wal_replay_resume()
    at: standby
  - caught_up: sub
  - sql: select id from t order by id
    at: subscriber
    returns: [1, 2]
