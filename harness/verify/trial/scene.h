/* scene.h: everything that one running trial has, and its ways to wait.
 *
 * - Every wait also tends the scene: it restarts a consumer that has exited, as a supervisor would.
 * - The first error is kept, and ends every wait. So do signals. */
#pragma once

#include "harness/verify/record/trace.h"
#include "harness/verify/sinks/sink.h"
#include "harness/verify/stage/consumer.h"
#include "harness/verify/stage/writer.h"
#include "harness/verify/wire/wire.h"

struct scene {
    const struct exam *exam;
    const struct settings *settings;
    const struct baseline *baseline; /* NULL in the fault-free trial */
    const struct trial *trial;
    struct rig *rig;
    struct loop *loop;
    struct result *result;
    GError *error;

    char *directory;
    struct ledger *ledger;
    GArray *trace;
    struct writer writer;
    struct handout *handout;
    struct wire *wire;
    struct sink *sink;
    struct consumer *consumer;
    bool needs_teardown;

    bool supervises;
    bool reads_sink; /* a sink that has to be asked is asked */
    int64_t restart_us;
    int64_t restart_pause_us;
    int64_t started_us;        /* the consumer's last start */
    uint64_t first_peak_bytes; /* its memory as it began to stream, if that is probed */
    bool is_idle;
    int64_t pace_us; /* how long its deliveries may lie apart, as far as sentinels have shown */
    struct log_search timeouts;

    bool may_have_missed_error; /* of writing to a closed stdout */

    /* After a gap in the slot's history the consumer may refuse to go on. These are its counts from
     * then. */
    bool may_stop;
    unsigned exits_before_gap;
    size_t output_before_gap;
};

/* Makes the servers, the tables, the sink and the slot ready, but does not start the consumer. */
void scene_open(struct scene *scene);
void scene_close(struct scene *scene);

static inline bool scene_is_over(const struct scene *scene)
{
    return scene->error || scene->loop->interrupted_by;
}

/* For a callee's GError **. Only the first error is kept. */
static inline GError **scene_error(struct scene *scene)
{
    return scene->error ? NULL : &scene->error;
}

void scene_tend(struct scene *scene);

/* Tells the pool, which starts other trials while this one is idle. */
void scene_set_idle(struct scene *scene, bool is_idle);

/* A NULL condition never holds. Each returns whether the condition came to hold. */
bool scene_wait(struct scene *scene, condition holds, void *context, int64_t duration_us);

/* Gives up once the workload has made no progress for the consumer's patience. */
bool scene_wait_patiently(struct scene *scene, condition holds, void *context);

/* Gives up once nothing has happened for `quiet_us`, and the consumer has nothing left to do. */
bool scene_wait_while_busy(struct scene *scene, condition holds, void *context, int64_t quiet_us);

/* Lets the consumer do all that it will at once with what it has. */
void scene_settle(struct scene *scene);

/* Waits a while for all that has been sent to reach the sink. */
void scene_await_deliveries(struct scene *scene);

bool scene_has_lost_patience(const struct scene *scene);

/* How long this consumer may take over a delivery or an ACK, when nothing is wrong. */
int64_t scene_reaction_us(const struct scene *scene);

/* Whether the slot's confirmed position has come to `lsn`. */
bool scene_slot_has_passed(struct scene *scene, uint64_t lsn);

/* How often the publisher has ended a stream for the consumer's silence. */
size_t scene_count_timeouts(struct scene *scene);

/* Sets the error for a consumer that got nowhere, before any fault. */
void scene_give_up_on_consumer(struct scene *scene);
