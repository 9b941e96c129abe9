about: In binary, an int does not fit a bigint column, though as text it does.
steps:
  - sql: create table t (id int primary key); create publication p for table t
  - sql: create table t (id bigint primary key)
    at: subscriber
  - subscribe: sub
    publication: p
    with: {binary: true, copy_data: false}

  - sql: insert into t values (1)
  - log: '08P01 ERROR:  insufficient data left in message'
    at: subscriber

  - sql: alter subscription sub set (binary = false)
    at: subscriber
  - same: t
