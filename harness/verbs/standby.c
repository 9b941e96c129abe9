/* replayed and promote: wait for a standby to catch up with its primary, and end its recovery. */
#include "decoder/events/scalars.h"
#include "harness/verbs/barrier.h"
#include "harness/verbs/support/snapshot.h"

static struct server *find_standby(const struct stage *stage, const struct step *step,
                                   GError **error)
{
    struct server *standby = stage_server(stage, step->value->text);
    if (stage_has_stopped(stage, standby))
        set_error(error, STATUS_BAD_INPUT, "the %s is stopped; start it first", standby->name);
    else if (!server_followed(standby))
        set_error(error, STATUS_BAD_INPUT, "the %s has already been promoted", standby->name);
    else
        return standby;
    return NULL;
}

struct replay {
    struct server *standby;
    uint64_t goal;
};

static bool has_replayed(void *context)
{
    const struct replay *replay = context;
    return server_affirms(replay->standby, "select pg_last_wal_replay_lsn() >= $1",
                          (const char *[]){ lsn_text(replay->goal).text, NULL }, NULL);
}

static bool report_lag(const struct replay *replay, const struct step *step, GError **error)
{
    g_autoptr(PGresult) state = server_query(
        replay->standby,
        "select concat('replayed up to ', pg_last_wal_replay_lsn(),"
        "    case when pg_is_wal_replay_paused() then '; its replay is paused' end,"
        "    case when not exists (select from pg_stat_wal_receiver where status = 'streaming')"
        "         then '; it is not streaming from its primary' end)",
        NULL, error);
    g_autofree char *expected =
        g_strdup_printf("the %s to replay up to %s, within %s", replay->standby->name,
                        lsn_text(replay->goal).text, WITHIN(step));
    return state && mismatch(error, expected, PQgetvalue(state, 0, 0));
}

/* The usual barrier may use up a transaction id. A standby then refuses to synchronise a slot that
 * was made just before, so where there is another way to have the WAL flushed, that is taken. */
static bool find_goal(const struct stage *stage, struct replay *replay, GError **error)
{
    struct server *primary = replay->standby->primary;
    if (primary->major < STANDBY_DECODING_MAJOR || server_followed(primary))
        return barrier_position(stage, primary, &replay->goal, error);
    return query_position(primary, "select pg_log_standby_snapshot()", &replay->goal, error);
}

static bool run_replayed(struct stage *stage, const struct step *step, GError **error)
{
    struct replay replay = { .standby = find_standby(stage, step, error) };
    if (!replay.standby)
        return false;
    if (stage_has_stopped(stage, replay.standby->primary))
        return bad_input(error,
                         "the %s is stopped, so the end of its WAL is unknown; put this "
                         "step before the stop",
                         replay.standby->primary->name);
    return find_goal(stage, &replay, error) &&
           (loop_poll(stage->loop, has_replayed, &replay, step->deadline_us) ||
            report_lag(&replay, step, error));
}

static bool is_promoted(void *standby)
{
    return server_affirms(standby, "select not pg_is_in_recovery()", NULL, NULL);
}

static bool run_promote(struct stage *stage, const struct step *step, GError **error)
{
    struct server *standby = find_standby(stage, step, error);
    if (!standby || !server_execute(standby, "select pg_promote(wait => false)", NULL, error))
        return false;
    timeline_add(stage->timeline, &(struct moment){ MOMENT_FAULT, .label = "promote" });
    if (!loop_poll(stage->loop, is_promoted, standby, step->deadline_us))
        return fail(error, "the %s is still in recovery after %s", standby->name, WITHIN(step));
    return !get_flag(step->map, "takes_over") || stage_take_over(stage, standby, error);
}

static const struct key replayed_keys[] = {
    { "replayed", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "Waits until a standby has replayed all that its primary has written so far." },
    { 0 },
};

static const struct key promote_keys[] = {
    { "promote", SHAPE_TEXT, .traits = KEY_NAMES_SERVER,
      .about = "Promotes a standby, and waits until it takes writes." },
    { "takes_over", SHAPE_TEXT, check_boolean,
      .about = "Its primary's address now leads to it, as after a failover." },
    { 0 },
};

const struct verb verb_replayed = { replayed_keys, run_replayed, .traits = VERB_NAMES_STANDBY };
const struct verb verb_promote = { promote_keys, run_promote, .traits = VERB_NAMES_STANDBY };
