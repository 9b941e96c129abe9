insert into items (note) values ('first'), ('second'), ('third');
create publication pub for table items;
