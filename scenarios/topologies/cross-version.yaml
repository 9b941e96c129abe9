about: Different major versions replicate in both directions, in the newest protocol that both know.
subscriber: {postgres: other}
steps:
  - sql: create table there (id int primary key, v text); create table back (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table there; insert into there values (1, 'copied'), (2, 'copied')
  - sql: create publication p for table back; insert into back values (1, 'copied'), (2, 'copied')
    at: subscriber
  - subscribe: there
    publication: p
  - subscribe: back
    at: publisher
    to: subscriber
    publication: p

  - sql: |
      insert into there values (3, 'inserted');
      update there set v = 'updated' where id = 1;
      delete from there where id = 2
  - sql: |
      insert into back values (3, 'inserted');
      update back set v = 'updated' where id = 1;
      delete from back where id = 2
    at: subscriber
  - same: [there, back]

  # PostgreSQL 14 knows protocol 2, 15 knows 3, and later versions 4.
  - sql: &newest select least(current_setting('server_version_num')::int / 10000 - 12, 4)
    at: subscriber
    save: theirs
  - sql: *newest
    save: ours
  - sql: select least(${ours}, ${theirs})
    save: shared
  - log: START_REPLICATION SLOT "there" .*proto_version '${shared}'
  - log: START_REPLICATION SLOT "back" .*proto_version '${shared}'
    at: subscriber

  - slot: reader
  - read: reader
    publication: p
    options: {proto_version: 99}
    fails: 0A000 client sent proto_version=99 but
