#include "harness/verify/faults/strikes.h"

#include "harness/verify/faults/watches.h"

#include <signal.h>

enum {
    SPLIT_PAUSE_US = 70000,  /* longer than a busy consumer polls */
    LONG_PAUSE_US = 1200000, /* longer than the usual timeout of one second */
    GRACE_SECONDS = 3,       /* between SIGTERM and SIGKILL */
};

static struct watched_link watch_struck_link(const struct scene *scene)
{
    const struct link *link = wire_struck_link(scene->wire);
    return (struct watched_link){ scene->wire, link ? link->relay.id : 0 };
}

/* A hook may fail where there is nobody to signal. Returns whether the consumer has gone. */
static bool end_consumer(struct scene *scene, int signal_number, int64_t wait_us)
{
    struct watched_link link = watch_struck_link(scene);
    scene->supervises = false;
    /* A sink that stops its writer has to go on resuming one that is shutting down. */
    if (signal_number == SIGKILL)
        scene->sink->group = 0;
    consumer_signal(scene->consumer, signal_number, link.id ? scene_error(scene) : NULL);
    if (signal_number == SIGTERM) {
        scene_settle(scene);
        sink_release(scene->sink, true);
    }
    bool has_gone = scene->settings->kill
                        ? scene_wait(scene, link_has_closed, &link, wait_us)
                        : scene_wait(scene, consumer_is_down, scene->consumer, wait_us);
    if (has_gone && !scene_wait(scene, link_has_closed, &link, SECONDS(1)))
        watched_link_close(link);
    return has_gone;
}

void strike_kill(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    if (!end_consumer(scene, SIGKILL, scene->settings->patience_us) && !scene_is_over(scene))
        (void)settings_reject(scene->settings, "kill", &scene->error,
                              "the consumer was still connected after its SIGKILL");
    sink_release(scene->sink, false);
}

void strike_term(struct scene *scene, const struct fault *fault)
{
    if (end_consumer(scene, SIGTERM, SECONDS(GRACE_SECONDS) + scene_reaction_us(scene)))
        return;
    trace_add(scene->trace, DEED_FAULT, 0, "It did not exit, and was killed with SIGKILL.");
    strike_kill(scene, fault);
}

/* A consumer that has stopped reading never takes what comes before the end. */
static void await_end(struct scene *scene, unsigned id)
{
    struct watched_link link = { scene->wire, id };
    if (!scene_wait_while_busy(scene, link_has_closed, &link, scene_reaction_us(scene)))
        watched_link_close(link);
}

void strike_cut(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    await_end(scene, wire_end(scene->wire, CLOSURE_CUT));
}

void strike_reset(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    await_end(scene, wire_end(scene->wire, CLOSURE_RESET));
}

void strike_error(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    await_end(scene, wire_fail(scene->wire, "57P01",
                               "terminating connection due to administrator command"));
}

void strike_held_slot(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    struct wire *wire = scene->wire;
    struct watched_count connections = watch_count(wire, &wire->connections);
    struct watched_count refusals = watch_count(wire, &wire->busy_refusals);
    struct watched_link held = { wire, wire_end(wire, CLOSURE_CLIENT_ONLY) };
    ledger_note_progress(scene->ledger);
    /* One that asks whether the slot is active, and waits, is never refused. */
    if (scene_wait_patiently(scene, count_has_risen, &connections) &&
        scene_wait(scene, count_has_risen, &refusals, SECONDS(1) + scene->baseline->startup_us)) {
        refusals.from++;
        scene_wait_while_busy(scene, count_has_risen, &refusals, 2 * SPLIT_PAUSE_US);
    }
    if (!link_has_closed(&held))
        wire->stale_pid = wire_link(wire, held.id)->relay.session.backend_pid;
    watched_link_close(held);
    trace_add(scene->trace, DEED_FAULT, 0, "The server let the slot go.");
}

/* In these two, the pause itself is the fault. */
void strike_split(struct scene *scene, const struct fault *fault)
{
    scene_wait(scene, NULL, NULL, fault->is_patient ? LONG_PAUSE_US : SPLIT_PAUSE_US);
    scene_settle(scene);
}

void strike_sink_stall(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    wire_poke(scene->wire);
    scene_wait(scene, consumer_is_down, scene->consumer, LONG_PAUSE_US);
}

void strike_sink_cut(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    sink_release(scene->sink, false);
}

/* A reader that goes away takes the pipe's contents with it, so no consumer is safe from that. Only
 * one that reports the error and goes on is held to have skipped a failed change. */
void strike_sink_error(struct scene *scene, const struct fault *fault)
{
    if (!scene->sink->is_cut_off)
        return;
    g_autoptr(GString) output = g_string_new(NULL);
    consumer_append_output(scene->consumer, output);
    bool has_exited =
        scene_wait_while_busy(scene, consumer_is_down, scene->consumer, scene_reaction_us(scene));
    scene->may_have_missed_error =
        has_exited || !g_regex_match_simple("(?i)broken ?pipe|epipe", output->str, G_REGEX_RAW, 0);
    if (has_exited)
        return;
    trace_add(scene->trace, DEED_FAULT, 0, "With its stdout closed, the consumer was restarted.");
    strike_kill(scene, fault);
}
