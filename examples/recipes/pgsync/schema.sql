create table orders (id text primary key, status text);
