about: A subscriber's crash neither loses nor repeats a row, since its position is committed with the rows.
steps:
  # Without a key, a row that was applied twice would show.
  - sql: create table t (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p

  # The crash comes half way through 50 commits, none of which the publisher has seen acknowledged.
  - rule: [drop ack, delay insert new.id=26]
  - sql: do $$ begin for id in 1..50 loop insert into t values (id); commit; end loop; end $$
  - until: select count(*) from t
    at: subscriber
    returns: 25
  - crash: subscriber
  - clear: all

  - same: t
  - sql: select count(*), count(distinct id) from t
    at: subscriber
    returns: [50, 50]
