# Run ./prepare first.
# readPending() notices a closed connection only when a status update fails, so Consume.java sends
# one every 500 ms.
consumer:
  - java
  - -XX:TieredStopAtLevel=1
  - -XX:+UseSerialGC
  - -XX:-UsePerfData
  - --class-path=/usr/share/java/postgresql.jar:../../../build/recipes/pgjdbc
  - Consume
  - "{jdbc_url}"
  - "{user}"
  - "{password}"
  - "{slot}"
plugin: test_decoding
