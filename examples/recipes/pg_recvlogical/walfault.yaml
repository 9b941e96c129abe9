# pg_recvlogical is at-least-once. Add `--expect exactly-once` to see it repeat a transaction.
# It keeps no position of its own; duplicated.yaml is the replay of that repeat.
# It also acknowledges what it has written to a pipe, so `-f - | grep` loses changes in a kill.
# Without --no-loop it passes too, but waits 5 s after each lost connection.
consumer: [pg_recvlogical, "--dbname={dsn}", "--slot={slot}", "--file={sink}", --start, --no-loop]
plugin: test_decoding
sink: file
