#include "harness/verify/trial/play.h"

#include "base/linux.h"
#include "harness/system/shortage.h"
#include "harness/verify/faults/approach.h"
#include "harness/verify/trial/measure.h"
#include "harness/verify/trial/rehearsal.h"
#include "harness/verify/trial/sentinel.h"
#include "harness/verify/verdict/judge.h"

enum { LSN_TRIES_MAX = 3, STARTUP_ROUNDS_MAX = 4 };

/* With --own-slot, another slot is that of a table sync. */
static bool has_streamed(void *context)
{
    const struct scene *scene = context;
    return scene->wire->streams || (scene->wire->other_slot && !scene->settings->own_slot);
}

static bool await_first_stream(struct scene *scene)
{
    /* One that is still computing, as a JVM on a busy machine, is not stuck. */
    for (int round = 1;
         !scene_wait_patiently(scene, has_streamed, scene) && round < STARTUP_ROUNDS_MAX &&
         !scene_is_over(scene) && !group_is_asleep(scene->consumer->group);
         round++)
        ledger_note_progress(scene->ledger);
    if (!scene->wire->streams && !scene->result->marks.fired)
        scene_give_up_on_consumer(scene);
    if (trial_part_traits(scene->trial) & PART_ON_REQUEST)
        scene->first_peak_bytes = group_peak_bytes(scene->consumer->group);
    return scene->wire->streams && !scene_is_over(scene);
}

static bool crosses_boundary_at(const struct trial *trial, const struct part *part)
{
    for (guint i = 0; i < trial->faults->len; i++) {
        const struct fault *fault = trial_fault(trial, i);
        if (fault->part == part && (fault->kind->traits & FAULT_CROSSES_BOUNDARY))
            return true;
    }
    return false;
}

static void write_workload(struct scene *scene)
{
    GPtrArray *stretches = scene->ledger->parts;
    for (guint i = 0; i < stretches->len && !scene_is_over(scene); i++) {
        struct stretch *stretch = stretches->pdata[i];
        if (!scene->baseline && (stretch->part->traits & PART_LIVE & ~scene->wire->asked_traits)) {
            g_ptr_array_remove_index(stretches, i--);
            continue;
        }
        if (crosses_boundary_at(scene->trial, stretch->part))
            server_execute(scene->rig->publisher, "select pg_switch_wal()", NULL,
                           scene_error(scene));
        writer_run_part(&scene->writer, stretch, scene_error(scene));
        scene->wire->workload_end = stretch->end;
    }
    ledger_note_progress(scene->ledger);
}

/* Returns false if the consumer is stuck before the workload has begun. */
static bool start_live(struct scene *scene, guint *next_fault, struct baseline *measures)
{
    bool copies = scene->settings->copies_rows;
    int64_t started_us = g_get_monotonic_time();
    scene->wire->pauses_at_replies = copies;
    *next_fault = faults_run(scene, 0, true);
    if (!await_first_stream(scene))
        return false;
    measures->startup_us = g_get_monotonic_time() - started_us;
    /* A sentinel would take ids from under a user's workload. */
    bool opens = copies ? scene->exam->workload->handover->len
                        : !scene->baseline && scene->exam->workload->is_builtin;
    if (opens && !sentinel_send_through(scene, 0))
        return false;
    scene->wire->pauses_at_replies = false;
    if (copies)
        scene_await_deliveries(scene);
    if (*next_fault < scene->trial->faults->len)
        wire_set_gate(scene->wire, (struct gate){ .state = GATE_REACHED });
    else
        wire_let_reply_go(scene->wire);
    write_workload(scene);
    return true;
}

static bool start_on_backlog(struct scene *scene)
{
    write_workload(scene);
    wire_set_gate(scene->wire, (struct gate){ .state = GATE_REACHED });
    return await_first_stream(scene);
}

static void play(struct scene *scene, struct baseline *measures)
{
    const struct trial *trial = scene->trial;
    guint next_fault = 0;
    bool is_live =
        trial->is_live || scene->settings->own_slot || (trial_part_traits(trial) & PART_LIVE);
    scene->supervises = true;
    ledger_note_progress(scene->ledger);
    bool goes_on = is_live ? start_live(scene, &next_fault, measures) : start_on_backlog(scene);
    int64_t written_us = g_get_monotonic_time();
    if (goes_on)
        faults_run(scene, next_fault, false);
    if (scene_is_over(scene) || scene->result->marks.finding)
        return;
    if (goes_on && scene->result->marks.fired)
        sentinel_write_owed(scene);
    bool came_through = goes_on && sentinel_send_through(scene, 0);
    int64_t through_us = g_get_monotonic_time();
    if (!came_through && !scene->baseline && !scene->ledger->first_deliveries)
        scene_give_up_on_consumer(scene);
    judge_trial(scene, came_through);
    measures->workload_us = through_us - written_us;
    measures->lag_us = MAX(0, scene->ledger->progress_us - through_us);
}

/* Whatever went wrong while the ground gave way says nothing about the consumer. */
static char *find_breakdown(const struct scene *scene)
{
    struct server *const servers[] = { scene->rig->publisher, scene->rig->sink_server };
    char *found = scene->consumer ? shortage_in_text(scene->consumer->output->str) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(servers) && servers[i] && !found; i++) {
        found = shortage_in_log(servers[i]->log);
        if (!found && scene->consumer && server_has_stopped(servers[i]))
            found = g_strdup_printf("the %s is no longer running", servers[i]->name);
    }
    return found;
}

static void note_last_facts(struct scene *scene)
{
    struct result *result = scene->result;
    unsigned wanted = trial_part_traits(scene->trial) & (PART_SHARES_LSN | PART_ADJACENT);
    g_autofree char *breakdown =
        scene->error || result->marks.finding ? find_breakdown(scene) : NULL;
    if (breakdown) {
        g_autoptr(GError) effect = g_steal_pointer(&scene->error);
        set_error(&scene->error, STATUS_NO_VERDICT, "%s%s%s", breakdown, effect ? "\n" : "",
                  effect ? effect->message : "");
    }
    result->marks.transactions = scene->writer.transactions;
    result->marks.missed_its_lsns =
        scene->wire && scene->wire->is_tagged && (wanted & ~scene->wire->seen_traits);
    result->timeline = scene->exam->draws ? timeline_new() : NULL;
    trace_draw(scene->trace, result->timeline ? result->timeline : scene->exam->timeline);
    if (result->summary)
        timeline_add(result->timeline,
                     &(struct moment){ MOMENT_FAILURE, .label = result->summary });
}

static struct result *conclude(struct scene *scene)
{
    if (scene->loop->interrupted_by && !scene->error)
        set_error(&scene->error, STATUS_NO_VERDICT, "the trial was interrupted");
    if (!scene->error)
        return scene->result;
    struct result *result = result_of_error(scene->error);
    result->marks.never_started = scene->result->marks.never_started;
    result->timeline = g_steal_pointer(&scene->result->timeline);
    result_free(scene->result);
    g_error_free(scene->error);
    return result;
}

/* `learner` is the exam, if this trial is to give it its baseline. */
static struct result *play_once(struct rig *rig, const struct trial *trial, struct exam *learner)
{
    const struct exam *exam = rig->exam;
    struct scene scene = { exam,
                           exam->settings,
                           exam->baseline,
                           trial,
                           rig,
                           exam->loop,
                           .result = g_new0(struct result, 1) };
    struct baseline *measures = baseline_new();
    int64_t started_us = g_get_monotonic_time();
    scene_open(&scene);
    if (!scene_is_over(&scene))
        play(&scene, measures);
    if (learner && !scene_is_over(&scene) && mark_unsent_parts(&scene, learner->workload) &&
        scene.result->marks.finding)
        scene.result->marks.needs_fewer_parts = true;
    if (learner && !scene_is_over(&scene) && !scene.result->marks.finding)
        measure_consumer(&scene, measures);
    note_last_facts(&scene);
    scene_close(&scene);
    struct result *result = conclude(&scene);
    result->marks.duration_us = g_get_monotonic_time() - started_us;
    if (learner && result->marks.status == STATUS_PASSED)
        learner->baseline = g_steal_pointer(&measures);
    baseline_free(measures);
    return result;
}

struct result *trial_play(struct rig *rig, const struct trial *trial)
{
    struct result *result = play_once(rig, trial, NULL);
    /* A record of the server's own can fall between two commits. */
    for (int tries = 1; tries < LSN_TRIES_MAX && result->marks.missed_its_lsns &&
                        result->marks.status == STATUS_PASSED;
         tries++) {
        result_free(result);
        result = play_once(rig, trial, NULL);
    }
    return result;
}

struct result *trial_calibrate(struct exam *exam, struct rig *rig, struct trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (!exam->workload->sentinel->len && !rehearse_workload(rig, exam->workload, &error))
        return result_of_error(error);
    struct result *result = play_once(rig, trial, exam);
    trial_drop_parts_left_out(trial);
    if (!result->marks.needs_fewer_parts)
        return result;
    result_free(result);
    return play_once(rig, trial, exam);
}
