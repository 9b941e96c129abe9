about: A commit with nothing to publish brings no rows. Acknowledging the next keepalive moves the slot past it.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - sql: create table unpublished (id int)
  - sql: insert into unpublished values (1)
  - sql: select pg_current_wal_flush_lsn()
    save: end
  - read: reader
    publication: p

  # PostgreSQL 14 sends the two empty transactions. Later versions leave them out.
  - expect: [begin, commit, begin, commit, keepalive]
    postgres: 14
  - expect: nothing
  - log: '"type":"keepalive","lsn":"([^"]+)"'
    at: proxy
    save: announced

  # A consumer that acknowledges only commits would hold this WAL for as long as its tables are idle.
  - ack: ${announced}
  - sql: select confirmed_flush_lsn >= '${end}' from pg_replication_slots
    returns: true
