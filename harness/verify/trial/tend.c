/* What goes on beside every wait: the consumer is supervised, and the wire and the sink are served.
 */
#include "harness/verify/trial/scene.h"

enum {
    RESTART_PAUSE_US_MIN = 20000,
    FAILED_STARTS_MAX = 3,
    FRUITLESS_STARTS_MAX = 6,
    HANDOVER_TOKENS_MAX = 2000,
};

static void start_consumer(struct scene *scene)
{
    struct sink *sink = scene->sink;
    int stdout_fd = -1;
    if (baseline_starts_slowly(scene->baseline))
        scene_set_idle(scene, false);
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

/* A change between any two steps of a hand-over has to come through the copy or the stream. Each
 * counts as progress, so they have to end for any wait to end. */
static void write_during_handover(struct scene *scene)
{
    const GPtrArray *script = scene->exam->workload->handover;
    struct stretch *extras = &scene->ledger->extras;
    if (script->len && extras->token_count < HANDOVER_TOKENS_MAX &&
        !wire_handover_is_over(scene->wire))
        writer_repeat(&scene->writer, script, extras, 1, NULL);
    wire_let_reply_go(scene->wire);
}

void scene_tend(struct scene *scene)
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
