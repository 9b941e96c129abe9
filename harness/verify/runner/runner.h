/* runner.h: everything that one running trial has, and its one way to wait.
 *
 * - The runner acts and records. It reads the clock, and never decides a verdict.
 * - Every wait also serves the proxy and the sink, and restarts a consumer that has exited.
 * - The first error is kept, and ends every wait. So do signals. */
#pragma once

#include "harness/verify/check/liveness.h"
#include "harness/verify/system/consumer.h"
#include "harness/verify/system/sinks/sink.h"
#include "harness/verify/system/source/source_proxy.h"
#include "harness/verify/system/writer.h"

/* Is told when a trial has come to wait for a timer, and when it is busy again. May be zeroed. */
struct idle_listener {
    void (*tell)(void *data, bool is_idle);
    void *data;
};

struct runner {
    const struct trial_context *context;
    const struct settings *settings;
    const struct trial *trial;
    struct servers *servers;
    struct idle_listener listener;
    bool is_idle;
    GError *error;
    bool never_started; /* the error is that the consumer got nowhere */

    bool ends_at_clean_exit; /* an exit with 0 shows a batch job, so the trial starts over */
    guint exits_read;        /* a batch job's sink is read once after each exit */

    char *directory;
    struct recorder *recorder;
    struct writer writer;
    struct consumer_env *env;
    struct source_proxy *source;
    struct sink *sink;
    struct file_calls *files; /* NULL unless the trial needs to watch them */
    struct consumer *consumer;
    bool needs_teardown;
    struct log_search timeouts;
    const struct log_file *searched_log;
};

/* Makes the servers, the tables, the sink and the slot ready, but does not start the consumer. */
struct runner *runner_open(struct servers *servers, const struct trial *trial,
                           struct history *history, struct idle_listener listener);

/* Returns the consumer's log, or NULL. `error` gets the runner's own, if there is one. */
char *runner_close(struct runner *runner, GError **error);

static inline const struct state *runner_state(const struct runner *runner)
{
    return recorder_state(runner->recorder);
}

static inline bool runner_is_over(const struct runner *runner)
{
    return runner->error || runner->context->loop->interrupted_by;
}

/* For a callee's GError **. Only the first error is kept. */
static inline GError **runner_error(struct runner *runner)
{
    return runner->error ? NULL : &runner->error;
}

/* One of the three lengths is set. */
struct wait {
    bool (*until)(struct runner *runner, void *data); /* NULL never holds */
    void *data;
    int64_t for_us;
    int64_t quiet_us; /* gives up after this long without activity, once the consumer is idle */
    bool patiently;   /* gives up when the patience ends */
    bool reads_sink;  /* a sink that has to be asked is asked */
};

/* Takes the members of a struct wait. Returns whether the condition came to hold. */
#define WAIT(runner, ...) runner_wait(runner, (struct wait){ __VA_ARGS__ })
bool runner_wait(struct runner *runner, struct wait wait);

/* A condition for WAIT. */
bool runner_consumer_is_down(struct runner *runner, void *data);

/* Lets the consumer do all that it will at once with what it has. */
void runner_wait_idle(struct runner *runner);

/* Waits a while for all that has been sent to reach the sink. */
void runner_await_deliveries(struct runner *runner);

/* Returns whether the consumer has started more than `streams` streams or polls. */
bool runner_await_stream(struct runner *runner, unsigned streams);

static inline bool runner_has_lost_patience(const struct runner *runner)
{
    return g_get_monotonic_time() >= patience_end_us(runner_state(runner));
}

static inline bool runner_run_never_ends(const struct runner *runner)
{
    const struct state *state = runner_state(runner);
    return state->terms->is_batch && runner->consumer->group && runner_has_lost_patience(runner);
}

/* A store of rows can update only the rows that it has. So unless the consumer copies them, those
 * that the parts need beforehand come through the slot too. */
static inline bool runner_sends_older_rows(const struct runner *runner)
{
    return runner->settings->holds_rows && !runner->settings->copies_rows;
}

/* How long this consumer may take over a delivery or an ACK, when nothing is wrong. */
int64_t runner_reaction_us(const struct runner *runner);

/* How long a fault waits for an ACK, a delivery or a step that is its place. */
int64_t runner_place_wait_us(const struct runner *runner, bool is_patient);

/* Whether the consumer is up, and streams or polls. */
static inline bool runner_is_reading(const struct runner *runner)
{
    return runner->consumer->group && source_proxy_is_read(runner->source);
}

/* What the fault-free trial showed of a token; zeros if it had none like it. */
struct expectation runner_expects(const struct runner *runner, const struct change *change);

/* Each records what the publisher says: where the slot stands, and if it has timed a stream out. */
void runner_record_slot(struct runner *runner);
void runner_record_timeouts(struct runner *runner);

void runner_record_memory(struct runner *runner);

/* Sets the error for a consumer that got nowhere, before any fault. */
void runner_give_up_on_consumer(struct runner *runner);
