about: Two publishers can feed one table. A key clash stalls only the later one, and a TRUNCATE removes both's rows.
servers: {east: {}}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, east, subscriber]
  - sql: create publication p for table t
    at: [publisher, east]
  - subscribe: from_publisher
    publication: p
  - subscribe: from_east
    to: east
    publication: p
  - until: select count(*) from pg_replication_origin
    at: subscriber
    returns: 2

  - sql: insert into t values (1, 'publisher')
  - sql: insert into t values (2, 'east')
    at: east
  - until: select * from t order by id
    at: subscriber
    returns: [[1, publisher], [2, east]]

  - sql: ["insert into t values (1, 'east')", "insert into t values (3, 'east')"]
    at: east
  - log: 23505 ERROR
    at: subscriber
  - sql: insert into t values (4, 'publisher')
  - until: select * from t order by id
    at: subscriber
    returns: [[1, publisher], [2, east], [4, publisher]]

  # Row 2 goes with the publisher's rows. That also ends the clash, so east's backlog follows.
  - sql: truncate t
  - until: select * from t order by id
    at: subscriber
    returns: [[1, east], [3, east]]
