about: With streaming = on, a subscriber keeps a large transaction in a file, and applies it at the commit.
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {streaming: "on"}
  - sql: |
      begin;
      insert into t select generate_series(1, 5000), 'inserted';
      update t set v = 'updated' where id % 10 = 0;
      delete from t where id % 7 = 0;
      select txid_current()
    session: large
    save: xid

  - until: |
      select file = (select oid from pg_subscription) || '-${xid}.changes.0'
      from pg_ls_dir('base/pgsql_tmp') folder, pg_ls_dir('base/pgsql_tmp/' || folder) file
    at: subscriber
  - sql: select count(*) from t
    at: subscriber
    returns: 0

  - sql: commit
    session: large
  - same: t
  - until: select stream_txns from pg_stat_replication_slots where slot_name = 'sub'
    returns: 1

  # The default was off, and since PostgreSQL 18 is parallel.
  - subscribe: by_default
    publication: p
    with: {connect: false}
  - sql: &default select left(substream::text, 1) from pg_subscription where subname = 'by_default'
    at: subscriber
    returns: f
    postgres: "<18"
  - sql: *default
    at: subscriber
    returns: p
    postgres: ">=18"
