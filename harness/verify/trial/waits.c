/* How a scene waits. */
#include "harness/verify/trial/scene.h"

#include "base/linux.h"

enum {
    LOOK_US_MIN = 1000,
    LOOK_US_MAX = 25000,
    SETTLE_US = 4000,
    REACTION_US_MIN = 25000,
    SPINNING_US = 300000, /* a consumer that has been silent but awake for this long never sleeps */
    IDLE_US = 300000,
};

static int64_t quiet_for(const struct scene *scene)
{
    return g_get_monotonic_time() - scene->ledger->activity_us;
}

static bool consumer_is_asleep(const struct scene *scene)
{
    return group_is_asleep(scene->consumer->group);
}

void scene_set_idle(struct scene *scene, bool is_idle)
{
    if (scene->rig->on_idle && scene->is_idle != is_idle)
        scene->rig->on_idle(scene->rig->context, is_idle);
    scene->is_idle = is_idle;
}

/* A container that starts keeps the machine busy without our seeing it. */
static void notice_idling(struct scene *scene, int64_t waited_us)
{
    bool may_be_starting = scene->settings->kill && !scene->wire->stream;
    bool is_idle = quiet_for(scene) >= IDLE_US ||
                   g_get_monotonic_time() - scene->ledger->progress_us >= SECONDS(1);
    if (!scene->is_idle && waited_us >= LOOK_US_MAX && is_idle && !may_be_starting &&
        consumer_is_asleep(scene))
        scene_set_idle(scene, true);
}

struct wait {
    struct scene *scene;
    condition holds;
    void *context;
    int64_t quiet_us;
    int64_t began_us;
    bool has_held;
};

static bool tended_holds(void *context)
{
    struct wait *wait = context;
    if (!scene_is_over(wait->scene))
        scene_tend(wait->scene);
    wait->has_held = !scene_is_over(wait->scene) && wait->holds && wait->holds(wait->context);
    return wait->has_held || scene_is_over(wait->scene);
}

/* Not all that matters wakes the loop, so it also looks from time to time. */
static bool wait_for(struct wait wait, int64_t (*deadline)(struct wait *wait))
{
    struct scene *scene = wait.scene;
    wait.began_us = g_get_monotonic_time();
    for (int64_t pause_us = 0; !scene_is_over(scene);
         pause_us = CLAMP(pause_us * 3 / 2, LOOK_US_MIN, LOOK_US_MAX)) {
        int64_t until_us = deadline(&wait);
        bool is_last = g_get_monotonic_time() >= until_us;
        /* What had been written before the last look is read by it, and may move the deadline. */
        if (loop_wait(scene->loop, tended_holds, &wait, MIN(until_us, deadline_in(pause_us))) ||
            (is_last && g_get_monotonic_time() >= deadline(&wait)))
            break;
        notice_idling(scene, g_get_monotonic_time() - wait.began_us);
    }
    return wait.has_held;
}

static int64_t fixed_deadline(struct wait *wait)
{
    return wait->began_us + wait->quiet_us;
}

bool scene_wait(struct scene *scene, condition holds, void *context, int64_t duration_us)
{
    return wait_for((struct wait){ scene, holds, context, .quiet_us = duration_us },
                    fixed_deadline);
}

/* Two things are not held against a consumer: its time to start, which a busy machine stretches,
 * and its time to go through a replay, of which an idempotent one shows nothing. */
static int64_t end_of_patience(const struct scene *scene)
{
    const struct baseline *baseline = scene->baseline;
    return scene->ledger->progress_us + scene->settings->patience_us +
           (baseline ? 3 * baseline->startup_us + baseline->workload_us : 0);
}

bool scene_has_lost_patience(const struct scene *scene)
{
    return g_get_monotonic_time() >= end_of_patience(scene);
}

static int64_t patient_deadline(struct wait *wait)
{
    return end_of_patience(wait->scene);
}

bool scene_wait_patiently(struct scene *scene, condition holds, void *context)
{
    return wait_for((struct wait){ scene, holds, .context = context }, patient_deadline);
}

static int64_t quiet_deadline(struct wait *wait)
{
    const struct scene *scene = wait->scene;
    const struct sink *sink = scene->sink;
    int64_t last_us = MAX(wait->began_us, scene->ledger->progress_us) + wait->quiet_us + SECONDS(3);
    int64_t quiet_end_us = MAX(wait->began_us, scene->ledger->activity_us) + wait->quiet_us;
    int64_t overdue_us = g_get_monotonic_time() - quiet_end_us;
    bool is_busy = overdue_us >= 0 && ((sink->kind->is_busy && sink->kind->is_busy(sink)) ||
                                       (overdue_us < SPINNING_US && !consumer_is_asleep(scene)));
    return MIN(last_us, is_busy ? deadline_in(LOOK_US_MAX) : quiet_end_us);
}

bool scene_wait_while_busy(struct scene *scene, condition holds, void *context, int64_t quiet_us)
{
    return wait_for((struct wait){ scene, holds, context, .quiet_us = quiet_us }, quiet_deadline);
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
