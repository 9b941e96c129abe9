about: A table that is added to a publication is ignored by the subscriber until REFRESH PUBLICATION.
steps:
  - sql: create table t (id int primary key, v text); create table n (id int primary key)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - sql:
      - alter publication p add table n
      - insert into n values (1)
      - insert into t values (1, 'a')
  # The row is sent, and the later one is applied.
  - log: '"type":"insert".*"table":"n"'
    at: proxy
  - same: t
  - sql: select count(*) from n
    at: subscriber
    returns: 0

  - sql: alter subscription sub refresh publication
    at: subscriber
  - until: select id from n
    at: subscriber
    returns: 1
