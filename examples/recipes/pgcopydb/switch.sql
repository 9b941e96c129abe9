insert into notes values ('{token}');

begin;
insert into notes values ('{token}');
select pg_switch_wal();
insert into notes values ('{token}');
commit;
