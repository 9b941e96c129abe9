about: Releases that have output_plugin_libraries refuse every plugin that it does not list, even to a superuser.
requires: {settings: output_plugin_libraries}
steps:
  - sql: select boot_val from pg_settings where name = 'output_plugin_libraries'
    returns: pgoutput, test_decoding

  # The list is looked at before the file is looked for.
  - sql: select pg_create_logical_replication_slot('reader', 'nosuch')
    fails: 42501 library "nosuch" may not be used as an output plugin

  - sql: [alter system set output_plugin_libraries = pgoutput, select pg_reload_conf()]
  - until: show output_plugin_libraries
    returns: pgoutput
  - sql: select pg_create_logical_replication_slot('reader', 'test_decoding')
    session: before
    fails: 42501 library "test_decoding" may not be used as an output plugin

  - sql: ["alter system set output_plugin_libraries = pgoutput, test_decoding", select pg_reload_conf()]
  - until: show output_plugin_libraries
    returns: pgoutput, test_decoding
  - sql: select slot_name from pg_create_logical_replication_slot('reader', 'test_decoding')
    session: after
    returns: reader
