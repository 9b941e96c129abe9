about: A published table needs a replica identity for updates and deletes. It decides what is sent of the old row.
steps:
  - sql: create table n (id int not null unique, v text); create publication p for table n
  - slot: reader
  - read: reader
    publication: p

  # A unique index is no identity by itself. It is the publisher that refuses.
  - sql: insert into n values (1, 'a'), (2, 'b')
  - expect: [begin, relation, insert count=2, commit]
  - sql: update n set v = 'c'
    fails: 55000 cannot update table "n" because it does not have a replica identity and publishes updates
  - sql: delete from n
    fails: 55000 cannot delete from table "n"

  # With an index, the old key is sent.
  - sql: |
      alter table n replica identity using index n_id_key;
      update n set id = 10 where id = 1;
      delete from n where id = 10
  - expect: [begin, relation identity=index, update key.id=1 new.id=10, delete key.id=10, commit]

  # With FULL, the whole old row is.
  - sql: |
      alter table n replica identity full;
      update n set v = 'c';
      delete from n
  - expect: [begin, relation identity=full, update old.id=2 old.v=b new.v=c, delete old.id=2 old.v=c, commit]
