# pg_recvlogical is at-least-once. Add `--expect exactly-once` to see it repeat a transaction.
# Without --no-loop it passes too, but waits 5 s after each lost connection.
consumer: [pg_recvlogical, "--dbname={dsn}", "--slot={slot}", "--file={sink}", --start, --no-loop]
plugin: test_decoding
sink: file
