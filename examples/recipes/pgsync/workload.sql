-- pgsync reads each row back, so no token here is overwritten.
insert into orders values ('{token}', 'new');

begin;
insert into orders values ('{token}', 'new'), ('{token}', 'new'), ('edited', 'new');
commit;

update orders set status = '{token}' where id = 'edited';
