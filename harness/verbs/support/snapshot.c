#include "harness/verbs/support/snapshot.h"

#define ASKING_INTERVAL_US (SECONDS(1) / 20)

void ask_for_snapshot(const struct stage *stage, struct server *server)
{
    struct server *primary = server_followed(server);
    if (!primary || primary->major < STANDBY_DECODING_MAJOR || stage_has_stopped(stage, primary))
        return;
    if (server_followed(primary))
        ask_for_snapshot(stage, primary);
    else
        server_execute(primary, "select pg_log_standby_snapshot()", NULL, NULL);
}

PGresult *await_with_snapshots(const struct stage *stage, struct server *server, struct sql *sql,
                               int64_t deadline_us)
{
    for (;;) {
        PGresult *outcome = sql_await(sql, MIN(deadline_us, deadline_in(ASKING_INTERVAL_US)));
        if (outcome || stage->loop->interrupted_by || g_get_monotonic_time() >= deadline_us)
            return outcome;
        ask_for_snapshot(stage, server);
    }
}
