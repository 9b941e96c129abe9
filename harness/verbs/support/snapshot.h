/* snapshot.h: lets a logical slot be created on a standby without a long wait.
 *
 * Creating one waits for a record of the running transactions, which an idle primary writes only
 * when it is asked. */
#pragma once

#include "harness/verbs/verb.h"

/* The first version that decodes on a standby, and has pg_log_standby_snapshot(). */
enum { STANDBY_DECODING_MAJOR = 16 };

/* Has the primary of `server` write such a record. Does nothing unless `server` is a standby. */
void ask_for_snapshot(const struct stage *stage, struct server *server);

/* As sql_await, for a statement that creates a slot on `server`. */
PGresult *await_with_snapshots(const struct stage *stage, struct server *server, struct sql *sql,
                               int64_t deadline_us);
