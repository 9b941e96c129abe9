about: Below wal_level = logical a publication only warns, a slot is refused, and an existing slot keeps the server down.
# From PostgreSQL 19, replica is enough.
requires: {postgres: "<19"}
publisher:
  settings: {wal_level: replica}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  # Since PostgreSQL 17 these messages put quotes round the names.
  - log: 'WARNING:  "?wal_level"? is insufficient to publish logical changes'
  - sql: select pg_create_logical_replication_slot('s', 'pgoutput')
    fails: 55000 logical decoding requires "?wal_level"? >= "?logical"?
  - subscribe: sub
    publication: p
    fails: 08P01 logical decoding requires "?wal_level"? >= "?logical"?

  - sql: alter system set wal_level = logical
  - restart: publisher
  - slot: s

  - sql: alter system set wal_level = replica
  - stop: publisher
  - start: publisher
    fails: true
  - log: 'FATAL:  logical replication slot "s" exists, but "?wal_level"? < "?logical"?'
