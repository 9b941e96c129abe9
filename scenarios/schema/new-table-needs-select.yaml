about: The replication role needs SELECT on a table for its first copy, and not for the changes after that.
steps:
  - sql: create table t (id int primary key, v text); create table n (id int primary key)
    at: [publisher, subscriber]
  - sql: create role replicator login replication; grant select on t to replicator; create publication p for table t
  - subscribe: sub
    publication: p
    user: replicator

  - sql: insert into n values (1); alter publication p add table n
  - sql: alter subscription sub refresh publication
    at: subscriber
  - log: '08006 ERROR:  could not start initial contents copy for table "public.n": ERROR:  permission denied for table n'
    at: subscriber
  - sql: select srsubstate from pg_subscription_rel where srrelid = 'n'::regclass
    at: subscriber
    returns: d
  - sql: insert into t values (1, 'still flows')
  - same: t

  - sql: grant select on n to replicator
  - until: select srsubstate from pg_subscription_rel where srrelid = 'n'::regclass
    at: subscriber
    returns: r

  - sql: revoke select on n from replicator; insert into n values (2)
  - until: select id from n order by id
    at: subscriber
    returns: [1, 2]
