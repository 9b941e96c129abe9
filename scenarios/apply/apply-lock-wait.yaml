about: A lock on one of the subscriber's tables holds up the changes to all of them, without any error.
steps:
  - sql: create table locked (id int); create table other (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table locked, other
  - subscribe: sub
    publication: p
  - sql: begin; lock locked in share mode
    at: subscriber
    session: locker

  - sql:
      - insert into locked values (1)
      - insert into other values (1)
  - log: '"type":"insert".*"table":"other"'
    at: proxy
  - until: select wait_event_type, wait_event from pg_stat_subscription join pg_stat_activity using (pid)
    at: subscriber
    returns: [Lock, relation]
  - sql: select count(*) from other
    at: subscriber
    returns: 0
  - log: ERROR
    at: subscriber
    count: 0

  - sql: commit
    at: subscriber
    session: locker
  - same: [locked, other]
