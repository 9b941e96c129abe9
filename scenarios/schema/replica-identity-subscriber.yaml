about: The subscriber needs a replica identity of its own in order to find the row that an update means.
steps:
  - sql: create table n (id int not null unique, v text)
    at: [publisher, subscriber]
  - sql: alter table n replica identity using index n_id_key; create publication p for table n
  - subscribe: sub
    publication: p

  - sql:
      - insert into n values (1, 'a')
      - update n set v = 'b'
  - log: >-
      55000 ERROR:  logical replication target relation "public.n" has neither REPLICA IDENTITY index
      nor PRIMARY KEY and published relation does not have REPLICA IDENTITY FULL
    at: subscriber
  - until: select v from n
    at: subscriber
    returns: a

  - sql: alter table n replica identity using index n_id_key
    at: subscriber
  - until: select v from n
    at: subscriber
    returns: b
