# Settings for `walfault verify`. Flags override them. Paths are relative to this file.
#
# The consumer, the hooks and the template can hold {dsn}, {host}, {port}, {user}, {password},
# {database}, {jdbc_url}, {slot}, {publication}, {sink}, {trial} and {state_dir}. The consumer
# also finds WALFAULT_DSN, WALFAULT_SLOT, WALFAULT_PUBLICATION, WALFAULT_SINK,
# WALFAULT_STATE_DIR and WALFAULT_TRIAL in its environment, and PGHOST and its kin.

# The program and its arguments, or one line for the shell.
consumer: [../../examples/python/to_file.py]

# Run the consumer and the hooks here.
#directory: app

# Where it delivers: stdout (default), file, http, postgres or command.
sink: file

# at-least-once (default), exactly-once or at-most-once.
expect: exactly-once

# The slot's plugin (default pgoutput).
#plugin: wal2json

# A fixed name for the slot.
#slot: my_slot

# The publication's name (default walfault).
#publication: my_publication

# It creates its slot, and copies existing rows first.
#own-slot: true

# It creates its slot, and wants only the changes from then on.
#no-copy: true

# Fill in this file's placeholders for each trial; the copy is {config}.
#template: consumer.conf

# Run this before each trial.
#setup: ./create-topic {trial}

# Run this after each trial.
#teardown: ./delete-topic {trial}

# Send {signal} to a consumer that is not our child.
#kill: docker kill --signal {signal} {trial}

# Where the proxy and the sink listen (default 127.0.0.1).
#listen: 172.17.0.1

# The name by which the consumer reaches them.
#advertise: host.docker.internal

# Accept only SCRAM-SHA-256 from the consumer.
#require-scram: true

# Accept only TLS from the consumer; the certificate is {root_cert}.
#require-tls: true

# SQL that creates the consumer's own tables.
#schema: schema.sql

# SQL to run instead of the built-in workload, with a {token} in each change.
#workload: workload.sql

# Leave out these parts of the workload, or kinds of fault.
#without: [truncate, keyless]

# The rows of the large transaction (default 1000).
large-rows: 20

# A setting of the publisher; may be repeated.
#set: {wal_sender_timeout: 2s}

# Make each delivery take this long.
#sink-delay: 1ms

# The http sink's key: header:NAME (default header:Idempotency-Key), json:FIELD or none.
#dedupe: json:id

# What the http sink answers.
#sink-reply: reply.json

# Compare this query's rows on the postgres sink, instead of all tables.
#compare: select id, status from orders

# Prints all that the command sink holds.
#sink-read: redis-cli --raw xrange {sink} - +

# The command sink's service, to be reached through {sink_address}.
#sink-upstream: 127.0.0.1:6379

# How long it may make no progress (default 25s).
#patience: 90s

# How long after later changes an acknowledged one may still arrive.
#grace: 30s

# Start no trial after this long (default 60s).
budget: 0s

# Run at most N consumers at once (default: by the number of cores).
#jobs: 1

# Shuffle trials of equal priority (default 0: do not).
#seed: 7

# Try only these kinds of fault.
only: [lost-acks]

# Also promote a standby, and drop and recreate the slot.
#failover: true

# Stop at the first finding.
#fail-fast: true

# Fail on advice too.
strict: true

# Save replays here (default walfault-out).
#out: build/replays

# Write the verdict as JSON.
#json: verify.json

# Write the trials as JUnit XML.
#junit: verify.xml

# Write a page that draws each finding.
#html: verify.html

# Use these bin folders or major versions.
#pg: [15, 18]

# Use containers of these images; true is the default image.
#docker: postgres:18

# Use a scratch database on this server.
#publisher: postgresql://postgres@localhost

# And one on this server as the postgres sink.
#subscriber: postgresql://postgres@localhost:5433
