about:
  FOR ALL TABLES takes in new tables at once, though subscribers need a refresh.
  It omits unlogged tables and sequences.
steps:
  - sql: create table t (id int primary key, v text); create sequence counter
    at: [publisher, subscriber]
  - sql: create publication p for all tables
  - subscribe: sub
    publication: p

  - sql: create table n (id int primary key); create unlogged table scratch (id int)
    at: [subscriber, publisher]
  - sql: select tablename from pg_publication_tables order by tablename
    returns: [n, t]

  - sql:
      - insert into n values (1)
      - select setval('counter', 100)
      - insert into t values (1, 'a')
  - same: t
  - sql: select (select count(*) from n), last_value from counter
    at: subscriber
    returns: [0, 1]

  - sql: alter subscription sub refresh publication
    at: subscriber
  - same: n

  - sql: create role ordinary; grant create on database postgres to ordinary
  - sql: [set role ordinary, create publication mine for all tables]
    fails: 42501 must be superuser to create (a )?FOR ALL TABLES
