about: Without hot_standby_feedback, a vacuum of the primary's catalog invalidates a slot on the standby.
requires: {postgres: ">=16"}
servers:
  standby:
    standby_of: publisher
    settings: {hot_standby_feedback: "off"}
steps:
  - sql: create table t (id int primary key); create publication p for table t
  - replayed: standby
  - slot: reader
    at: standby
  - sql: select conflicting from pg_replication_slots
    at: standby
    returns: false

  # The primary does not know that the slot still needs the dead rows of pg_class.
  - sql: [create table gone (), drop table gone, vacuum pg_class]
  - replayed: standby
  - log: invalidating obsolete replication slot "reader"
    at: standby
  - sql: select conflicting from pg_replication_slots
    at: standby
    returns: true
  - read: reader
    at: standby
    publication: p
    fails: 55000 can no longer
