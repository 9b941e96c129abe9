about: An output plugin needs callbacks for begin, change and commit, and no others.
requires: {programs: [cc, base64], own_server: true}
steps:
  # This plugin does nothing. It leaves out the callback that the setting plugin.without names.
  - exec: |
      cd "$WALFAULT_STATE_DIR" && cc -shared -fPIC -nostdlib -o least.so -x c - <<'END' && base64 least.so
      typedef void *(*function)(void);
      struct callbacks { function startup, begin, change, truncate, commit; };

      /* From the server, declared here so that its headers are not needed. */
      function load_external_function(const char *library, const char *name, _Bool needed, void *handle);
      const char *GetConfigOption(const char *name, _Bool missing_ok, _Bool restricted);
      int pg_strcasecmp(const char *a, const char *b);

      void *Pg_magic_func(void) { return load_external_function("pgoutput", "Pg_magic_func", 1, 0)(); }
      static void *idle(void) { return 0; }
      static function offer(const char *name)
      {
          return pg_strcasecmp(GetConfigOption("plugin.without", 0, 0), name) ? idle : 0;
      }
      void _PG_output_plugin_init(struct callbacks *callbacks)
      {
          *callbacks = (struct callbacks){ 0, offer("begin"), offer("change"), 0, offer("commit") };
      }
      END
    save: library
  - sql:
      - select lo_from_bytea(1, decode('${library}', 'base64'))
      - select lo_export(1, 'least.so')
  - sql: select set_config(name, '"./least"', false) from pg_settings where name = 'output_plugin_libraries'

  - sql: [set plugin.without = 'begin', "select pg_create_logical_replication_slot('reader', './least')"]
    fails: XX000 output plugins have to register a begin callback
  - sql: [set plugin.without = 'change', "select pg_create_logical_replication_slot('reader', './least')"]
    fails: XX000 output plugins have to register a change callback
  - sql: [set plugin.without = 'commit', "select pg_create_logical_replication_slot('reader', './least')"]
    fails: XX000 output plugins have to register a commit callback
  - sql: [set plugin.without = 'none', "select slot_name from pg_create_logical_replication_slot('reader', './least')"]
    returns: reader
