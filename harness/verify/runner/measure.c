#include "harness/verify/runner/measure.h"

#include "base/linux.h"
#include "harness/verify/runner/sentinel.h"
#include "harness/verify/system/files/consumer_files.h"

/* With NULL, of any part of the workload. */
static bool has_sent_token_of(const struct state *state, const struct part_range *part)
{
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (part ? change->part == part && change->sent
                 : change->part->is_workload && change->state == TXN_COMMITTED)
            return true;
    }
    return false;
}

static const char *reason_unsent(const struct runner *runner, const struct part *part,
                                 const struct part_range *range)
{
    const struct state *state = runner_state(runner);
    /* The rows of the large part are like a sentinel, so no filter tells them apart. */
    if (part->traits & (PART_ON_REQUEST | PART_LARGE))
        return NULL;
    if (!range)
        return part->traits & PART_LIVE & ~runner->source->asked_traits ? "not asked for" : NULL;
    /* A stream that broke off, or stands before the part, has not shown what it would carry. */
    bool is_in_steps = state->terms->is_batch || !state->has_streamed;
    if (is_in_steps ? state->crashes || !state_has_sentinel(state)
                    : runner->source->passed.lsn < range->end || state->counts[FACT_STREAM] > 1)
        return NULL;
    if (!has_sent_token_of(state, range))
        return "the consumer's options filter it out";
    const unsigned *messages = g_hash_table_lookup(runner->source->messages, part->name);
    bool is_followed = !part->needs || (messages && count_of_types(messages, part->needs));
    return is_followed || !state->terms->compares_rows ? NULL : "the plugin does not carry it";
}

bool leave_out_unsent_parts(const struct runner *runner, struct workload *workload)
{
    bool any_was_written = false;
    for (guint i = 0; workload->is_builtin && i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        const struct part_range *range = state_part(runner_state(runner), part->name);
        const char *reason = part->left_out ? NULL : reason_unsent(runner, part, range);
        part_leave_out(part, reason);
        any_was_written |= reason && range;
    }
    return any_was_written;
}

/* Tells a consumer that delivers on a timer, which one sentinel will satisfy, from one that waits
 * for more. */
static void measure_latency(struct runner *runner, struct measures *measures, int64_t pause_us)
{
    for (int try = 0; try < LATENCY_SAMPLES && !measures->sentinel_pause_us; try++) {
        int64_t started_us = g_get_monotonic_time();
        bool took_one = sentinel_send_through(runner, pause_us).sentinels == 1;
        int64_t took_us = g_get_monotonic_time() - started_us;
        measures->latency_us = took_one ? took_us : MAX(0, took_us - pause_us);
        measures->sentinel_pause_us = took_one ? 2 * took_us + PROMPT_US / 4 : 0;
        pause_us = MIN(took_us * 3 / 2, runner->settings->patience_us / SLOW_TIMER_DIVISOR);
    }
}

static void measure_daemon(struct runner *runner, struct measures *measures, int64_t pace_us)
{
    measure_latency(runner, measures, MAX(PROMPT_US, pace_us));
    /* A sentinel may have come just before a poll. */
    measures->latency_us = MAX(measures->latency_us, runner->source->polls.pause_us);
}

static const char *file_obstacle(const struct runner *runner)
{
    g_autoptr(GPtrArray) files = files_under(consumer_env_get(runner->env, "state_dir"));
    if (runner->settings->kill)
        return "not our child";
    if (!files->len && !g_str_has_prefix(consumer_env_get(runner->env, "sink"), runner->directory))
        return "it has no files in {state_dir}";
    return file_calls_obstacle();
}

/* A poll names its slot only in SQL, so it is the server that shows which one is read. */
static void check_polled_slot(struct runner *runner)
{
    if (runner->settings->own_slot || runner_state(runner)->has_streamed)
        return;
    g_autoptr(PGresult) others =
        server_query(runner->servers->publisher,
                     "select slot_name from pg_replication_slots where database = "
                     "current_database() and slot_name <> $1 and not temporary",
                     (const char *[]){ runner->source->slot, NULL }, NULL);
    if (others && PQntuples(others))
        set_error(runner_error(runner), STATUS_NO_VERDICT,
                  "the consumer polls the slot \"%s\", not the one in WALFAULT_SLOT\n"
                  "Name its slot with --slot, or give --own-slot if it creates it.",
                  PQgetvalue(others, 0, 0));
}

struct baseline *measure_consumer(struct runner *runner, struct measures measures, int64_t pace_us)
{
    check_polled_slot(runner);
    if (!has_sent_token_of(runner_state(runner), NULL))
        set_error(
            runner_error(runner), STATUS_NO_VERDICT,
            "the consumer was sent none of the workload's tokens, so nothing could be checked");
    if (runner->context->is_batch)
        measures = (struct measures){ .startup_us = runner_state(runner)->run_us,
                                      .latency_us = runner_state(runner)->run_us / 2 };
    else
        measure_daemon(runner, &measures, pace_us);
    measures.peak_bytes = group_peak_bytes(runner->consumer->group);
    measures.file_obstacle = file_obstacle(runner);
    measures.messages = runner->source->messages;
    measures.sink_abilities = runner->sink->kind->abilities(runner->sink);
    measures.is_tagged = runner->source->is_tagged;
    return runner_is_over(runner) ? NULL : baseline_new(runner_state(runner), measures);
}
