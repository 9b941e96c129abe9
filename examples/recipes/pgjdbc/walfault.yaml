# Run ./prepare first.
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
