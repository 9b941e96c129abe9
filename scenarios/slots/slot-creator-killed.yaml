about: Killing a client that waits for its slot leaves the slot held, since the waiting server does not look at the socket.
requires: {programs: pg_recvlogical}
steps:
  - sql: begin; select txid_current()
    session: blocker
  - &create
    consumer: creator
    run: exec pg_recvlogical -d "$PGDATABASE" --slot s --create-slot
  - &blocked
    until: select wait_event from pg_replication_slots join pg_stat_activity on pid = active_pid
    returns: transactionid

  # It takes no notice of Ctrl-C.
  - consumer: creator
    signal: INT
  - *blocked
  - &kill {consumer: creator, signal: KILL, exits: KILL}
  - log: "conn 1: closed"
    at: proxy
  - sql: select active from pg_replication_slots
    returns: true

  # The slot goes when the wait ends and the server finds its client gone.
  - sql: commit
    session: blocker
  - log: 'LOG:  unexpected EOF on standby connection'
  - &gone {until: select count(*) from pg_replication_slots, returns: 0}

  # pg_terminate_backend removes it at once.
  - sql: begin; select txid_current()
    session: blocker
  - *create
  - *blocked
  - *kill
  - sql: select pg_terminate_backend(active_pid) from pg_replication_slots
  - *gone

  # With this setting the server notices by itself. A replication command does not start that timer. It runs on from
  # the client's earlier query, and stops if it comes due between two commands, so it must not be too short.
  - sql: alter role postgres set client_connection_check_interval = '2s'
  - *create
  - *blocked
  - *kill
  - log: '08006 FATAL:  connection to client lost'
  - *gone
