about: With two_phase, the subscriber prepares what the publisher prepares, and needs room for prepared transactions.
requires: {postgres: ">=15"}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {two_phase: true}
  - sql: select subtwophasestate from pg_subscription
    at: subscriber
    returns: e

  - sql: begin; insert into t values (1, 'a') returning xmin
    save: xid
  - sql: prepare transaction 'g'
  - until: select gid = format('pg_gid_%s_${xid}', oid) from pg_prepared_xacts, pg_subscription
    at: subscriber
  - sql: select count(*) from t
    at: subscriber
    returns: 0
  - sql: commit prepared 'g'
  - same: t

  - sql: alter system set max_prepared_transactions = 0
    at: subscriber
  - restart: subscriber
  - sql: begin; insert into t values (2, 'b'); prepare transaction 'g'
  - log: '55000 ERROR:  prepared transactions are disabled'
    at: subscriber
