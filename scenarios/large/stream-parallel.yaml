about: With streaming = parallel, a second worker applies a large transaction as it arrives, and no file is written.
requires: {postgres: ">=16"}
publisher:
  settings: {logical_decoding_work_mem: 64kB}
steps:
  - sql: create table t (id int primary key, v text)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
    with: {streaming: parallel}

  # Until the leader has applied something after the copy, it may still take the table for not ready, and use a file.
  - sql: insert into t values (0, 'small')
  - same: t

  - sql: begin; insert into t select generate_series(1, 5000), 'large'
    session: large
  - until: |
      select count(*) from pg_stat_subscription join pg_stat_activity a using (pid)
      where pg_stat_subscription.leader_pid is not null and backend_xid is not null
    at: subscriber
    returns: 1
  - sql: |
      select count(*)
      from pg_ls_dir('base/pgsql_tmp', true, false) folder, pg_ls_dir('base/pgsql_tmp/' || folder) file
    at: subscriber
    returns: 0
  - sql: select v from t
    at: subscriber
    returns: small

  - sql: commit
    session: large
  - same: t
