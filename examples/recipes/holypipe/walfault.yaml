# Run ./prepare first.
# connect.py sets up the connection that you would otherwise make in its dashboard.
setup: HOLYPIPE_METADATA_URL=sqlite:///{state_dir}/own.db ../../../build/recipes/holypipe/bin/python connect.py
consumer: HOLYPIPE_METADATA_URL=sqlite:///{state_dir}/own.db HOLYPIPE_CDC_FLUSH_SECONDS=0.1
  exec ../../../build/recipes/holypipe/bin/uvicorn holypipe.main:app --host 127.0.0.1 --port 0
own-slot: true
plugin: wal2json
sink: command
sink-holds: rows
# It only marks a row as deleted, in its last column.
sink-read: sqlite3 {state_dir}/store.db .dump | grep -v ',1);$'
# A connection keeps the columns that it was made with. For `reinsert`, see lost.yaml.
without: [column-added, reinsert]
