create table notes (id text primary key);
create schema archive;
create table archive.notes (id text primary key);
