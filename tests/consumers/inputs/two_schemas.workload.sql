insert into notes values ('{token}');
insert into archive.notes values ('{token}');
