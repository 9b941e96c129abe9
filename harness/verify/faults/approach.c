#include "harness/verify/faults/approach.h"

enum { PROBE_PAUSE_US = 200000, COPY_OVER_US = 500000 };

unsigned fault_sink_needs(const struct fault *fault)
{
    bool holds = fault->place == PLACE_HOLDING && !(fault->kind->traits & FAULT_REFUSES);
    return fault->kind->sink_needs | (holds ? CAN_HOLD : 0) |
           (fault->place == PLACE_DELIVERY ? CAN_TRAP : 0);
}

static const struct stretch *stretch_of(const struct scene *scene, const struct fault *fault)
{
    return ledger_find_stretch(scene->ledger, fault->part ? fault->part->name : EXISTING_ROWS);
}

static bool has_applied_ack(void *context)
{
    struct scene *scene = context;
    return !scene->wire->stream || scene_slot_has_passed(scene, scene->wire->passed.flush);
}

/* Otherwise luck would decide whether the last ACK counts. */
static void await_ack_applied(struct scene *scene)
{
    if (scene->wire->passed.flush)
        loop_poll(scene->loop, has_applied_ack, scene, deadline_in(SECONDS(3)));
}

static void freeze_consumer(void *context)
{
    struct scene *scene = context;
    scene->sink->group = 0;
    consumer_freeze(scene->consumer);
}

static void set_gate(struct scene *scene, const struct fault *fault)
{
    struct wire *wire = scene->wire;
    const struct stretch *stretch = fault ? stretch_of(scene, fault) : NULL;
    unsigned traits = stretch ? fault->kind->traits : 0;
    wire->acks_lost_beyond = traits & FAULT_LOSES_ACKS ? stretch->start : UINT64_MAX;
    wire->on_ack = (traits & FAULT_KILLS) && fault->place == PLACE_ACK ? freeze_consumer : NULL;
    wire->context = scene;
    wire->pokes_commits = wire->poke_is_due = false;
    wire_set_gate(wire, stretch ? gate_for(fault, stretch) : (struct gate){ 0 });
}

static bool gate_is_decided(void *wire)
{
    return ((struct wire *)wire)->gate.state != GATE_SET;
}

static bool copy_ended_before_gate(const struct wire *wire)
{
    bool is_quiet = g_get_monotonic_time() > wire->ledger->activity_us + COPY_OVER_US;
    return !wire->gate.stretch->part && wire->stream && (is_quiet || wire_handover_is_over(wire));
}

static bool await_gate(struct scene *scene)
{
    struct wire *wire = scene->wire;
    ledger_note_progress(scene->ledger);
    while (!scene_wait(scene, gate_is_decided, wire, PROBE_PAUSE_US)) {
        if (scene_is_over(scene) || scene_has_lost_patience(scene) || copy_ended_before_gate(wire))
            return false;
        wire_probe(wire);
    }
    return wire->gate.state == GATE_REACHED;
}

static bool is_down(const struct scene *scene)
{
    return !scene->consumer->group;
}

static int64_t slow_timer_us(const struct scene *scene)
{
    return scene->settings->patience_us / 2;
}

static bool has_acknowledged(void *context)
{
    const struct scene *scene = context;
    return scene->wire->ack_caught || !scene->wire->stream;
}

static void await_ack(struct scene *scene, const struct fault *fault)
{
    if (scene_wait_while_busy(scene, has_acknowledged, scene, scene_reaction_us(scene) / 4))
        return;
    wire_poke(scene->wire);
    scene_wait_while_busy(scene, has_acknowledged, scene,
                          fault->is_patient ? slow_timer_us(scene) : scene_reaction_us(scene));
}

static bool has_sprung(void *context)
{
    const struct scene *scene = context;
    return scene->sink->is_sprung || is_down(scene);
}

/* An ACK that looks early is a reason to strike, not a finding. */
static bool has_given_up_undelivered(void *context)
{
    const struct scene *scene = context;
    for (guint i = 0; i < scene->ledger->changes->len; i++) {
        const struct change *change = ledger_change(scene->ledger, i);
        if (change->stretch->part && change->fate == FATE_COMMITTED && !change->delivered &&
            change->commit_lsn < scene->wire->acknowledged && change->op != EVENT_DELETE)
            return true;
    }
    return is_down(scene);
}

static void spring_snare(struct scene *scene, const struct fault *fault, const struct fault *next)
{
    enum snare snare = fault->place == PLACE_DELIVERY        ? SNARE_TRAP
                       : fault->kind->traits & FAULT_REFUSES ? SNARE_REFUSE
                                                             : SNARE_HOLD;
    scene_await_deliveries(scene);
    scene_settle(scene);
    scene->supervises = false;
    scene->sink->keeps_refusing = snare == SNARE_REFUSE && fault->is_patient;
    sink_arm(scene->sink, snare, fault->nth);
    if (snare != SNARE_TRAP)
        trace_add(scene->trace, DEED_FAULT, 0, "The sink was set to %s delivery %u from here%s.",
                  snare == SNARE_HOLD ? "hold up" : "fail", fault->nth,
                  scene->sink->keeps_refusing ? ", and all others for a while" : "");
    const struct stretch *later =
        next && next->part != fault->part ? stretch_of(scene, next) : NULL;
    scene->wire->pokes_commits = snare == SNARE_HOLD;
    wire_set_gate(scene->wire,
                  later ? (struct gate){ GATE_SET, PLACE_START, later, .types = EVENTS(RAW) }
                        : (struct gate){ 0 });
    scene_wait_while_busy(scene, has_sprung, scene, scene_reaction_us(scene));
    if (snare != SNARE_TRAP) {
        bool can_tell = !scene->sink->kind->is_polled || fault->nth == 1;
        condition has_erred = can_tell ? has_given_up_undelivered : NULL;
        /* An outage is kept short, or a consumer's back-off would outgrow the patience. */
        if (fault->is_patient)
            scene_wait(scene, has_erred, scene,
                       slow_timer_us(scene) / (snare == SNARE_REFUSE ? 3 : 1));
        scene_wait_while_busy(scene, has_erred, scene, scene_reaction_us(scene));
        scene_settle(scene);
    }
    wire_set_gate(scene->wire, (struct gate){ .state = GATE_REACHED });
}

static void approach(struct scene *scene, const struct fault *fault, const struct fault *next)
{
    if (places_include(PLACES_AT_SINK, fault->place)) {
        spring_snare(scene, fault, next);
    } else if (fault->kind->traits & FAULT_LOSES_ACKS) {
        scene_await_deliveries(scene);
        scene_settle(scene);
    } else if (fault->place == PLACE_ACK) {
        await_ack(scene, fault);
    } else {
        if (fault->place == PLACE_START)
            scene_await_deliveries(scene);
        scene_settle(scene);
        /* A graceful stop is at its hardest while a batch is still pending. */
        if (fault->kind->traits & FAULT_ASKS_TO_STOP)
            return;
        wire_poke(scene->wire);
        scene_settle(scene);
    }
}

static char *describe_place(const struct scene *scene, const struct fault *fault)
{
    const char *message = fault->message == EVENT_RAW ? "message" : event_type_name(fault->message);
    const char *part = fault->part ? fault->part->name : EXISTING_ROWS;
    if (places_include(PLACES_OF_MESSAGE, fault->place))
        return g_strdup_printf(", %s %s %u of \"%s\"",
                               fault->place == PLACE_AFTER ? "after" : "inside", message,
                               fault->nth, part);
    if (fault->place == PLACE_DELIVERY && scene->sink->is_sprung)
        return g_strdup(", just after that delivery");
    if (fault->place == PLACE_ACK && scene->wire->ack_caught)
        return g_strdup(", as that ACK left");
    return fault->place == PLACE_START ? g_strdup_printf(", before \"%s\"", part) : g_strdup("");
}

static void strike(struct scene *scene, const struct fault *fault)
{
    if (scene_is_over(scene))
        return;
    g_autofree char *place = describe_place(scene, fault);
    if (fault->kind->traits & FAULT_KILLS)
        freeze_consumer(scene);
    await_ack_applied(scene);
    if (fault->kind->deed)
        trace_add(scene->trace, DEED_FAULT, 0, "%s%s.", fault->kind->deed, place);
    if (fault->kind->strike)
        fault->kind->strike(scene, fault);
    scene->ledger->epoch++;
}

guint faults_run(struct scene *scene, guint first, bool only_in_copy)
{
    const struct trial *trial = scene->trial;
    guint index = first;
    for (; index < trial->faults->len && !scene_is_over(scene); index++) {
        const struct fault *fault = trial_fault(trial, index);
        if ((only_in_copy && fault->part) || scene->result->marks.finding)
            break;
        set_gate(scene, fault);
        bool is_reached = await_gate(scene);
        /* A consumer that is stuck would keep each later fault waiting just as long. */
        if (!is_reached && scene_has_lost_patience(scene))
            break;
        if (!is_reached)
            continue;
        approach(scene, fault, index + 1 < trial->faults->len ? fault + 1 : NULL);
        if (scene->sink->is_sprung || !(fault->kind->traits & FAULT_AT_SINK)) {
            scene->result->marks.fired |= 1U << index;
            strike(scene, fault);
        }
        sink_release(scene->sink, true);
        scene->supervises = true;
    }
    set_gate(scene, NULL);
    return index;
}
