about: A slot is refused if its plugin is missing, or is a library of some other kind.
steps:
  # Releases with a list of allowed plugins look at that first: see plugin-not-allowed.
  - sql: select set_config(name, 'nosuch, plpgsql', false) from pg_settings where name = 'output_plugin_libraries'

  - sql: select pg_create_logical_replication_slot('reader', 'nosuch')
    fails: '58P01 could not access file "nosuch": No such file or directory'
  - sql: select pg_create_logical_replication_slot('reader', 'plpgsql')
    fails: XX000 output plugins have to declare the _PG_output_plugin_init symbol
  - sql: select count(*) from pg_replication_slots where slot_name = 'reader'
    returns: 0
