about: A consumer that is slow for each row times out on large transactions, unless it sends feedback on a timer.
publisher:
  settings: {wal_sender_timeout: 1s}
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader

  # This reader spends 5ms on each row, and speaks only when a keepalive asks it to.
  - &slow_reader {read: reader, publication: p, per_row: 5ms}
  - sql: insert into t select generate_series(1, 10)
  - expect: [begin, relation, insert count=10, commit]
  - ack: commit
  - log: replication timeout
    count: 0

  # 400 rows take it 2s. The keepalive that asks for a reply is queued behind them all.
  - sql: insert into t select generate_series(11, 410)
  - log: '"type":"keepalive".*"reply":true'
    at: proxy
  - log: terminating walsender process due to replication timeout
  - diagnosis: client-not-replying

  # Nothing was acknowledged, so each reconnect gets the same transaction and ends the same way.
  - *slow_reader
  - expect: [begin, relation, insert new.id=11]
  - log: terminating walsender process due to replication timeout
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${commit.end_lsn}

  # The cure is a status update on a timer, also in the middle of a transaction. It needs no position.
  - read: reader
    publication: p
    per_row: 5ms
    feedback: 100ms
  - expect: [begin, relation, insert count=400, commit]
    within: 30s
  - ack: commit
  - sql: select confirmed_flush_lsn from pg_replication_slots
    returns: ${commit.end_lsn}
  - log: replication timeout
    count: 2
