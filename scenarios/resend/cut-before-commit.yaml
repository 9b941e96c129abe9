about: A transaction that is cut off before its commit is sent again from its start, and applied once.
steps:
  # Without a key, a row that was applied twice would show.
  - sql: create table t (id int, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  - rule: cut before commit times=1
  - sql: insert into t values (1, 'a'), (2, 'b')
  - log: "08006 ERROR:  could not receive data from WAL stream: server closed the connection unexpectedly"
    at: subscriber
  - same: t

  # The new connection gets the table's description and both rows again.
  - log: '"type":"relation"'
    at: proxy
    count: 2
  - log: '"type":"insert"'
    at: proxy
    count: 4
