create table notes (id text primary key);
