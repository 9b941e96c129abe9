/* Faults of the publisher. The consumer's supervisor waits until it is back. */
#include "harness/verify/faults/strikes.h"
#include "harness/verify/trial/sentinel.h"
#include "harness/verify/verdict/advice.h"

/* A walsender that is shutting down answers each ACK at once with another request. */
enum { ACK_PAUSE_US = 20000, SHUTDOWN_US = 500000 };

/* Returns whether it stopped within `wait_us`, without the connection having to be ended for it. */
static bool restart_publisher(struct scene *scene, enum shutdown_mode mode, int64_t wait_us)
{
    struct server *publisher = scene->rig->publisher;
    struct wire *wire = scene->wire;
    scene->supervises = false;
    wire->ack_pause_us = ACK_PAUSE_US;
    if (mode == SHUTDOWN_FAST)
        wire_set_gate(wire, (struct gate){ 0 });
    server_request_stop(publisher, mode, scene_error(scene));
    bool was_prompt = scene_wait(scene, server_has_stopped, publisher, wait_us);
    if (!was_prompt || mode == SHUTDOWN_IMMEDIATE)
        wire_end(wire, CLOSURE_RESET);
    if (!scene_wait(scene, server_has_stopped, publisher, scene->settings->patience_us))
        server_request_stop(publisher, SHUTDOWN_IMMEDIATE, scene_error(scene));
    loop_wait(scene->loop, server_has_stopped, publisher, rig_deadline());
    wire->ack_pause_us = wire->next_ack_us = 0;
    if (!scene_is_over(scene))
        server_start(publisher, rig_deadline(), &scene->error);
    return was_prompt;
}

void strike_restart(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    restart_publisher(scene, SHUTDOWN_FAST, SHUTDOWN_US + scene_reaction_us(scene));
}

void strike_crash(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    restart_publisher(scene, SHUTDOWN_IMMEDIATE, scene->settings->patience_us);
}

void probe_shutdown(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    wire_set_gate(scene->wire, (struct gate){ 0 });
    if (!sentinel_send_through(scene, 0) ||
        !writer_pass_time(&scene->writer, &(uint64_t){ 0 }, scene_error(scene)))
        return;
    int64_t wait_us = scene->settings->patience_us / 2 + scene_reaction_us(scene);
    trace_add(scene->trace, DEED_FAULT, 0, "The publisher was restarted.");
    if (!restart_publisher(scene, SHUTDOWN_FAST, wait_us))
        advise(scene, ADVICE_SHUTDOWN, wait_us);
}

static void write_into_gap(struct scene *scene)
{
    writer_repeat(&scene->writer, scene->exam->workload->sentinel, &scene->ledger->extras, 1,
                  scene_error(scene));
    scene->may_stop = true;
    scene->exits_before_gap = scene->consumer->exits;
    scene->output_before_gap = scene->consumer->output_size;
}

void strike_new_slot(struct scene *scene, const struct fault *fault)
{
    strike_kill(scene, fault);
    write_into_gap(scene);
    if (!scene_is_over(scene) && rig_drop_slots(scene->rig->publisher, &scene->error))
        writer_create_slot(&scene->writer, scene->wire->slot, scene->settings->plugin,
                           &scene->error);
}

void strike_failover(struct scene *scene, const struct fault *fault G_GNUC_UNUSED)
{
    scene->supervises = false;
    if (!rig_fail_over(scene->rig, scene_error(scene)))
        return;
    scene->timeouts = (struct log_search){ .regex = scene->timeouts.regex };
    write_into_gap(scene);
    wire_listen(scene->wire, scene->rig->publisher, scene_error(scene));
}
