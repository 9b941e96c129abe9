about: Replication needs a role with REPLICATION, and SELECT for the first copy. It needs no superuser.
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - sql: create role app login; grant select on t to app; insert into t values (1, 'a')
  - slot: reader

  - read: reader
    user: app
    fails: 42501 must be superuser or replication role to start walsender
    postgres: "<16"
  - read: reader
    user: app
    fails: 42501 permission denied to start WAL sender
    postgres: ">=16"
  - subscribe: sub
    publication: p
    user: app
    fails: 08006 could not connect to the publisher
  - sql: [set role app, "select pg_create_logical_replication_slot('mine', 'pgoutput')"]
    session: app
    fails: 42501

  - sql: alter role app replication
  - subscribe: sub
    publication: p
    user: app
  - sql: insert into t values (2, 'b')
  - same: t
