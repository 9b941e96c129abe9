about:
  A subscription gets only its publications' tables and operations.
  The first copy takes no notice of the operations.
steps:
  - sql: create table t (id int primary key, v text); create table other (id int)
    at: [publisher, subscriber]
  - sql: |
      create publication p for table t with (publish = 'insert');
      create publication everything for table t, other;
      insert into t values (1, 'there before')
  - sql: create publication p
    fails: 42710 publication "p" already exists
  - subscribe: sub
    publication: p
  - slot: reader

  - sql: |
      insert into other values (1);
      update t set v = 'updated';
      delete from t;
      truncate t;
      insert into t values (2, 'inserted')
  - read: reader
    publication: p
  - expect: [begin, ..., insert table=t new.id=2, commit, nothing]
  - until: select * from t order by id
    at: subscriber
    returns: [[1, there before], [2, inserted]]
  - log: '"type":"(update|delete|truncate)"|"table":"other"'
    at: proxy
    count: 0
