/* How a scene waits, and what it keeps doing meanwhile. */
#include "harness/verify/trial/scene.h"

#include "base/linux.h"

enum {
    LOOK_US_MIN = 1000,
    LOOK_US_MAX = 25000,
    SETTLE_US = 4000,
    REACTION_US_MIN = 25000,
    SPINNING_US = 300000, /* a consumer that has been silent but awake for this long never sleeps */
    IDLE_US = 300000,
    RESTART_PAUSE_US_MIN = 20000,
    FAILED_STARTS_MAX = 3,
    FRUITLESS_STARTS_MAX = 6,
    HANDOVER_TOKENS_MAX = 2000,
};

static void start_consumer(struct scene *scene)
{
    struct sink *sink = scene->sink;
    int stdout_fd = -1;
    if ((!sink->kind->attach || sink->kind->attach(sink, &stdout_fd, scene_error(scene))) &&
        !consumer_start(scene->consumer, stdout_fd, scene_error(scene)))
        scene->result->marks.never_started = true;
    sink->group = consumer_own_group(scene->consumer);
    scene->started_us = g_get_monotonic_time();
    scene->restart_us = 0;
    ledger_note_activity(scene->ledger);
}

static bool gets_nowhere(const struct scene *scene)
{
    unsigned exits = scene->consumer->exits;
    if (scene->result->marks.fired)
        return false;
    return (!scene->wire->streams && exits >= FAILED_STARTS_MAX) ||
           (!scene->baseline && !scene->ledger->first_deliveries && exits >= FRUITLESS_STARTS_MAX);
}

static void supervise(struct scene *scene)
{
    if (!consumer_is_down(scene->consumer))
        return;
    scene->sink->group = 0;
    if (!scene->restart_us) {
        bool was_in_vain = !scene->consumer->end_is_ours && scene->consumer->starts &&
                           scene->ledger->progress_us < scene->started_us;
        scene->restart_pause_us =
            was_in_vain ? CLAMP(2 * scene->restart_pause_us, RESTART_PAUSE_US_MIN, SECONDS(1)) : 0;
        scene->restart_us = deadline_in(scene->restart_pause_us);
    }
    if (gets_nowhere(scene))
        sink_read(scene->sink, NULL);
    if (gets_nowhere(scene))
        scene_give_up_on_consumer(scene);
    else if (scene->supervises && g_get_monotonic_time() >= scene->restart_us)
        start_consumer(scene);
}

/* A change between any two steps of a hand-over has to come through the copy or the stream. */
static void write_during_handover(struct scene *scene)
{
    const GPtrArray *script = scene->exam->workload->handover;
    struct stretch *extras = &scene->ledger->extras;
    if (script->len && extras->token_count < HANDOVER_TOKENS_MAX)
        writer_repeat(&scene->writer, script, extras, 1, NULL);
    wire_let_reply_go(scene->wire);
}

static void tend(struct scene *scene)
{
    struct sink *sink = scene->sink;
    wire_tend(scene->wire, scene->rig->publisher);
    if (scene->wire->reply_waits)
        write_during_handover(scene);
    if (sink->kind->tend)
        sink->kind->tend(sink);
    if (scene->reads_sink && sink->kind->is_polled &&
        g_get_monotonic_time() >= sink->next_read_us &&
        (!sink->kind->has_news || sink->kind->has_news(sink)))
        sink_read(sink, scene_error(scene));
    supervise(scene);
}

static int64_t quiet_for(const struct scene *scene)
{
    return g_get_monotonic_time() - scene->ledger->activity_us;
}

static bool consumer_is_asleep(const struct scene *scene)
{
    return group_is_asleep(scene->consumer->group);
}

/* A container that starts keeps the machine busy without our seeing it. */
static void notice_idling(struct scene *scene, int64_t waited_us)
{
    struct rig *rig = scene->rig;
    bool may_be_starting = scene->settings->kill && !scene->wire->stream;
    bool is_idle = quiet_for(scene) >= IDLE_US ||
                   g_get_monotonic_time() - scene->ledger->progress_us >= SECONDS(1);
    if (!rig->on_idle || scene->has_idled || waited_us < LOOK_US_MAX || !is_idle ||
        may_be_starting || !consumer_is_asleep(scene))
        return;
    scene->has_idled = true;
    rig->on_idle(rig->context);
}

struct wish {
    struct scene *scene;
    condition holds;
    void *context;
    int64_t quiet_us;
    int64_t began_us;
    bool has_held;
};

static bool tended_holds(void *context)
{
    struct wish *wish = context;
    if (!scene_is_over(wish->scene))
        tend(wish->scene);
    wish->has_held = !scene_is_over(wish->scene) && wish->holds && wish->holds(wish->context);
    return wish->has_held || scene_is_over(wish->scene);
}

/* Not all that matters wakes the loop, so it also looks from time to time. */
static bool wait_for(struct wish wish, int64_t (*deadline)(struct wish *wish))
{
    struct scene *scene = wish.scene;
    wish.began_us = g_get_monotonic_time();
    for (int64_t pause_us = 0; !scene_is_over(scene);
         pause_us = CLAMP(pause_us * 3 / 2, LOOK_US_MIN, LOOK_US_MAX)) {
        int64_t until_us = deadline(&wish);
        bool is_last = g_get_monotonic_time() >= until_us;
        /* What had been written before the last look is read by it, and may move the deadline. */
        if (loop_wait(scene->loop, tended_holds, &wish, MIN(until_us, deadline_in(pause_us))) ||
            (is_last && g_get_monotonic_time() >= deadline(&wish)))
            break;
        notice_idling(scene, g_get_monotonic_time() - wish.began_us);
    }
    return wish.has_held;
}

static int64_t fixed_deadline(struct wish *wish)
{
    return wish->began_us + wish->quiet_us;
}

bool scene_wait(struct scene *scene, condition holds, void *context, int64_t duration_us)
{
    return wait_for((struct wish){ scene, holds, context, .quiet_us = duration_us },
                    fixed_deadline);
}

/* A slow starter's time to start, which a busy machine stretches, is not held against it. */
static int64_t end_of_patience(const struct scene *scene)
{
    return scene->ledger->progress_us + scene->settings->patience_us +
           (scene->baseline ? 3 * scene->baseline->startup_us : 0);
}

bool scene_has_lost_patience(const struct scene *scene)
{
    return g_get_monotonic_time() >= end_of_patience(scene);
}

static int64_t patient_deadline(struct wish *wish)
{
    return end_of_patience(wish->scene);
}

bool scene_wait_patiently(struct scene *scene, condition holds, void *context)
{
    return wait_for((struct wish){ scene, holds, .context = context }, patient_deadline);
}

static int64_t quiet_deadline(struct wish *wish)
{
    const struct scene *scene = wish->scene;
    const struct sink *sink = scene->sink;
    int64_t last_us = MAX(wish->began_us, scene->ledger->progress_us) + wish->quiet_us + SECONDS(3);
    int64_t quiet_end_us = MAX(wish->began_us, scene->ledger->activity_us) + wish->quiet_us;
    int64_t overdue_us = g_get_monotonic_time() - quiet_end_us;
    bool is_busy = overdue_us >= 0 && ((sink->kind->is_busy && sink->kind->is_busy(sink)) ||
                                       (overdue_us < SPINNING_US && !consumer_is_asleep(scene)));
    return MIN(last_us, is_busy ? deadline_in(LOOK_US_MAX) : quiet_end_us);
}

bool scene_wait_while_busy(struct scene *scene, condition holds, void *context, int64_t quiet_us)
{
    return wait_for((struct wish){ scene, holds, context, .quiet_us = quiet_us }, quiet_deadline);
}

int64_t scene_reaction_us(const struct scene *scene)
{
    int64_t latency_us = scene->baseline ? scene->baseline->latency_us : 0;
    return MIN(REACTION_US_MIN + 2 * latency_us, scene->settings->patience_us / 2);
}

void scene_settle(struct scene *scene)
{
    /* Whether a consumer that is not our child is asleep cannot be seen. */
    scene_wait_while_busy(scene, NULL, NULL,
                          scene->settings->kill ? MIN(scene_reaction_us(scene), IDLE_US)
                                                : SETTLE_US);
}

struct pending {
    const struct scene *scene;
    unsigned next;
};

static bool all_sent_are_delivered(void *context)
{
    struct pending *pending = context;
    const struct scene *scene = pending->scene;
    for (; pending->next < scene->ledger->changes->len; pending->next++) {
        const struct change *change = ledger_change(scene->ledger, pending->next);
        bool leaves_trace = !scene->sink->kind->compare || change->op != EVENT_DELETE;
        if ((change->fate == FATE_COMMITTED || change->was_copied) && leaves_trace &&
            change->stretch != &scene->ledger->sentinels && !change->delivered)
            return false;
    }
    return true;
}

void scene_await_deliveries(struct scene *scene)
{
    scene->reads_sink = true;
    scene_wait_while_busy(scene, all_sent_are_delivered, &(struct pending){ .scene = scene },
                          scene_reaction_us(scene));
    scene->reads_sink = false;
}
