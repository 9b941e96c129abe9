# Run ./prepare first. The views are grouped by the columns that hold tokens.
setup: ../../../build/recipes/walflux/bin/walflux setup -c {config}
consumer: [../../../build/recipes/walflux/bin/walflux, run, -c, "{config}"]
template: views.yaml
own-slot: true
sink: command
sink-holds: rows
# A row is printed as often as it was counted, so a change that is applied twice shows.
sink-read: psql {publisher_dsn} -Atc 'select id, note from (table walflux.items union all table walflux.lines) v,
  generate_series(1, copies)'
expect: exactly-once
# These use other tables.
without: [toast, keyless, truncate, column, values, enum, partitions]
