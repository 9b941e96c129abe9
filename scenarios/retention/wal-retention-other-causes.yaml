about: WAL piles up without any slot too, through wal_keep_size, a failing archive command or archive_timeout.
publisher:
  initdb: --wal-segsize=1
  settings: {max_wal_size: 4MB, min_wal_size: 2MB}
servers:
  archiving:
    initdb: --wal-segsize=1
    settings: {max_wal_size: 4MB, min_wal_size: 2MB, archive_mode: "on", archive_command: "false", archive_timeout: 1s}
steps:
  - sql: create table t (id int)
    at: [publisher, archiving]
  - sql: &pass_20_segments
      - do $$ begin for id in 1..20 loop insert into t values (id); perform pg_switch_wal(); end loop; end $$
      - checkpoint
    at: [archiving, publisher]
  - until: checkpoint; select count(*) <= 4 from pg_ls_waldir()

  # No segment is removed before it has been archived.
  - sql: select count(*) >= 20 from pg_ls_archive_statusdir() where name like '%.ready'
    at: archiving
    returns: true
  - sql: select count(*) > 20 from pg_ls_waldir()
    at: archiving
    returns: true

  - sql: alter system set wal_keep_size = '16MB'
  - restart: publisher
  - sql: *pass_20_segments
  - sql: select count(*) between 17 and 21 from pg_ls_waldir()
    returns: true

  # With archive_timeout, a trickle of writes uses up a segment each second.
  - sql: select count(*) from pg_ls_archive_statusdir()
    at: archiving
    save: before
  - until: insert into t values (0); select count(*) >= ${before} + 2 from pg_ls_archive_statusdir()
    at: archiving
