about: The publisher sends binary whenever it can, even for a type that the subscriber can only read as text.
steps:
  - sql: |
      create type my;
      create function my_in(cstring) returns my strict immutable language internal as 'textin';
      create function my_out(my) returns cstring strict immutable language internal as 'textout';
      create type my (input = my_in, output = my_out, like = text);
      create table t (v my)
    at: [publisher, subscriber]
  - sql: |
      create function my_send(my) returns bytea strict immutable language internal as 'textsend';
      alter type my set (send = my_send);
      create publication p for table t
  - subscribe: sub
    publication: p
    with: {binary: true, copy_data: false}

  - sql: insert into t values ('a')
  - log: '42883 ERROR:  no binary input function available for type public.my'
    at: subscriber
