about: pg_waldump from a slot's restart_lsn names the transaction that holds the slot back.
requires: {own_server: true}
steps:
  - sql: create table t (id int primary key, v text); create table dump (line text)
  - slot: reader
  - sql: begin; insert into t values (1, 'open') returning xmin
    session: long
    save: xid
  - sql: checkpoint

  # pg_waldump reads the server's files, so the server is asked to run it. It always ends on an error: an invalid
  # record length where the WAL ends, or an invalid magic number if the last record is still being written.
  - sql: |
      select format('"%s/pg_waldump" --start %s', setting, restart_lsn)
      from pg_config, pg_replication_slots where name = 'BINDIR'
    save: waldump
  - sql: copy dump from program '${waldump} 2>errors; cat errors' (format csv, delimiter '|', quote '`')
  - sql: select bool_or(line ~ 'RUNNING_XACTS .* oldestRunningXid ${xid}\M') from dump
    returns: true
  - sql: select count(*) from dump where line ~ 'invalid (record length|magic number)'
    returns: 1

  # When it committed is known only with track_commit_timestamp.
  - sql: commit
    session: long
  - sql: select pg_xact_commit_timestamp('${xid}')
    fails: 55000 could not get commit timestamp data
  - sql: alter system set track_commit_timestamp = on
  - restart: publisher
  - sql: insert into t values (2, 'tracked')
  - sql: select pg_xact_commit_timestamp(xmin) between pg_postmaster_start_time() and now() from t where id = 2
    returns: true
