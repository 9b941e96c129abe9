about: Truncating 1000 partitions describes each of them first, unless the publication goes by the root.
steps:
  - sql: |
      create table t (id int) partition by list (id);
      do $$ begin
        for id in 1..1000 loop
          execute format('create table part_%s partition of t for values in (%s)', id, id);
        end loop;
      end $$;
      create publication p for table t;
      create publication by_root for table t with (publish_via_partition_root)
    within: 1min
  - slot: reader
  - sql: truncate t
    within: 1min

  - read: reader
    publication: p
  - expect: [begin, relation count=1000, truncate tables=part_1 tables=part_1000, commit]
    within: 1min
  - log: '"type":"truncate".*"tables":\[(\{[^}]+\},?){1000}\]'
    at: proxy

  - read: reader
    publication: by_root
  - expect: [begin, relation table=t, truncate tables=t, commit]
    within: 1min
