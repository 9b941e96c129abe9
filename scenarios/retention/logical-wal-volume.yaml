about:
  wal_level = logical costs no WAL for inserts and plain updates.
  Deletes cost a little, and REPLICA IDENTITY FULL a lot.
publisher:
  settings: {full_page_writes: "off"}
servers:
  replica:
    settings: {full_page_writes: "off", wal_level: replica}
steps:
  - sql: |
      create table keyed (id int primary key, v text);
      create table whole (id int primary key, v text);
      alter table whole replica identity full;
      insert into whole select generate_series(1, 10000), md5('old');

      create function wal_bytes(statement text) returns numeric language plpgsql as $$
      declare plan json;
      begin
        execute 'explain (analyze, wal, format json) ' || statement into plan;
        return plan -> 0 -> 'Plan' ->> 'WAL Bytes';
      end $$;

      create table cost as select
        wal_bytes($$ insert into keyed select generate_series(1, 10000), md5('old') $$) as inserts,
        wal_bytes($$ update keyed set v = md5('new') $$) as updates,
        wal_bytes($$ delete from keyed $$) as deletes,
        wal_bytes($$ update whole set v = md5('new') $$) as full_updates,
        wal_bytes($$ delete from whole $$) as full_deletes
    at: [publisher, replica]
    within: 1min
  - sql: select cost from cost
    at: replica
    save: replica

  # The bytes at logical, for each byte at replica.
  - sql: |
      select round(l.inserts / r.inserts, 1), round(l.updates / r.updates, 1), round(l.deletes / r.deletes, 1)
      from cost l, unnest(array['${replica}'::cost]) r
    returns: [1.0, 1.0, 1.2]
  - sql: |
      select round(l.full_updates / r.full_updates, 1), round(l.full_deletes / r.full_deletes, 1)
      from cost l, unnest(array['${replica}'::cost]) r
    returns: [1.2, 1.8]
