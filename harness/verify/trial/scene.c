#include "harness/verify/trial/scene.h"

#include "base/text.h"
#include "base/units.h"
#include "decoder/events/scalars.h"
#include "harness/system/files.h"
#include "harness/system/processes/strays.h"
#include "harness/verify/faults/kinds.h"
#include "harness/verify/stage/hook.h"

enum { EXISTING_ROW_COUNT = 3 };

static unsigned needs_of(const struct trial *trial)
{
    unsigned traits = trial_fault_traits(trial);
    return (traits & FAULT_NEEDS_STANDBY ? RIG_STANDBY : 0) |
           (traits & FAULT_CROSSES_BOUNDARY ? RIG_NEAR_BOUNDARY : 0);
}

static bool name_trial(struct scene *scene, GError **error)
{
    g_autofree char *name = g_strconcat("walfault_", scene->ledger->nonce, NULL);
    scene->directory = g_build_filename(scene->exam->directory, name, NULL);
    scene->handout = handout_new(scene->exam, scene->directory);
    handout_set(scene->handout, "trial", name);
    handout_set(scene->handout, "slot", scene->settings->slot ? scene->settings->slot : name);
    handout_set(scene->handout, "publication", scene->settings->publication);
    return make_private_directory(scene->directory, NULL, error);
}

static bool write_past(struct scene *scene, GError **error)
{
    const struct workload *workload = scene->exam->workload;
    struct ledger *ledger = scene->ledger;
    for (guint i = 0; i < scene->trial->parts->len; i++)
        ledger_add_part(ledger, scene->trial->parts->pdata[i]);
    if (!writer_create_tables(&scene->writer, error))
        return false;
    return !scene->settings->copies_rows ||
           (writer_run(&scene->writer, workload->existing_rows, &ledger->existing, error) &&
            (!workload->handover->len ||
             writer_repeat(&scene->writer, workload->handover, &ledger->extras, EXISTING_ROW_COUNT,
                           error)));
}

static bool open_wire(struct scene *scene, GError **error)
{
    struct handout *handout = scene->handout;
    scene->wire = wire_new(scene->exam, scene->ledger, scene->trace, handout_get(handout, "slot"));
    if (!wire_listen(scene->wire, scene->rig->publisher, error))
        return false;
    struct login login = server_login(scene->rig->publisher);
    login.host = scene->settings->advertise;
    login.port = scene->wire->port;
    handout_set_login(handout, &login);
    if (!scene->settings->require_tls)
        return true;
    g_autofree char *root = g_build_filename(scene->directory, "root.crt", NULL);
    handout_set(handout, "root_cert", root);
    return wire_demand_tls(scene->wire, root, error);
}

static bool run_setup(struct scene *scene, GError **error)
{
    scene->needs_teardown = true;
    g_autoptr(GBytes) output = hook_run(scene->handout, "setup", false, error);
    return output != NULL;
}

void scene_open(struct scene *scene)
{
    const struct settings *settings = scene->settings;
    GError **error = &scene->error;
    scene->ledger = ledger_new(settings->large_rows);
    scene->trace = trace_new();
    scene->writer = (struct writer){ scene->rig, .ledger = scene->ledger };
    scene->timeouts.regex = g_regex_new("walsender process due to replication timeout", 0, 0, NULL);
    if (!rig_prepare(scene->rig, needs_of(scene->trial), error) || !name_trial(scene, error) ||
        !write_past(scene, error) ||
        !(scene->sink = sink_open(scene->rig, scene->handout, scene->ledger, scene->trace, error)))
        return;
    scene->ledger->has_slot = true;
    log_file_mark(scene->rig->publisher->log);
    if ((needs_of(scene->trial) & RIG_STANDBY) && !rig_add_standby(scene->rig, error))
        return;
    if ((settings->own_slot ||
         writer_create_slot(&scene->writer, handout_get(scene->handout, "slot"), settings->plugin,
                            error)) &&
        open_wire(scene, error) && handout_finish(scene->handout, error) && run_setup(scene, error))
        scene->consumer = consumer_new(scene->handout, scene->trace, error);
}

void scene_close(struct scene *scene)
{
    if (scene->sink)
        scene->sink->group = 0;
    consumer_free(scene->consumer);
    if (scene->wire && scene->wire->proxy)
        wire_set_gate(scene->wire, (struct gate){ 0 });
    /* A finding outranks a teardown that fails. */
    if (scene->needs_teardown)
        g_bytes_unref(hook_run(scene->handout, "teardown", true,
                               scene->result->marks.finding ? NULL : scene_error(scene)));
    if (scene->needs_teardown && settings_given(scene->settings, "setup"))
        kill_marked_processes("WALFAULT_TRIAL", handout_get(scene->handout, "trial"));
    wire_free(scene->wire);
    sink_free(scene->sink);
    handout_free(scene->handout);
    if (scene->directory && !scene->exam->source->workspace->keep)
        remove_tree(scene->directory);
    scene->rig->is_spent |= scene->error != NULL;
    g_free(scene->directory);
    g_regex_unref((GRegex *)scene->timeouts.regex);
    g_array_unref(scene->trace);
    ledger_free(scene->ledger);
}

bool scene_slot_has_passed(struct scene *scene, uint64_t lsn)
{
    return server_affirms(scene->rig->publisher,
                          "select confirmed_flush_lsn >= $2 from pg_replication_slots"
                          " where slot_name = $1",
                          (const char *[]){ scene->wire->slot, lsn_text(lsn).text, NULL }, NULL);
}

size_t scene_count_timeouts(struct scene *scene)
{
    return log_file_count(scene->rig->publisher->log, &scene->timeouts);
}

static void append_how_far(const struct scene *scene, GString *out)
{
    const struct wire *wire = scene->wire;
    if (wire->other_slot && !wire->streams)
        g_string_append_printf(
            out,
            "the consumer streams the slot \"%s\", not the one in WALFAULT_SLOT\n"
            "Name its slot with --slot, or give --own-slot if it creates it.\n",
            wire->other_slot);
    else if (!wire->connections)
        g_string_append(out, "the consumer never connected\n"
                             "It has to connect to WALFAULT_DSN, or to {dsn} in its arguments.\n");
    else if (!wire->streams)
        g_string_append(out, "the consumer connected, but never started a replication stream\n");
    else
        g_string_append_printf(out, "nothing that the consumer was sent reached the %s sink\n%s\n",
                               scene->sink->kind->name, scene->sink->hint);
}

void scene_give_up_on_consumer(struct scene *scene)
{
    if (scene_is_over(scene))
        return;
    struct consumer *consumer = scene->consumer;
    g_autoptr(GString) message = g_string_new(NULL);
    append_how_far(scene, message);
    g_autofree char *how = describe_wait_status(consumer->last_status);
    if (consumer->exits)
        g_string_append_printf(message, "It was started %u time%s, and %s.\n", consumer->starts,
                               plural(consumer->starts), how);
    else
        g_string_append_printf(message, "It was given %s, which --patience changes.\n",
                               duration_text(scene->settings->patience_us).text);
    if (scene->wire->refusal)
        g_string_append_printf(message, "The server last said: %s\n", scene->wire->refusal);
    consumer_append_output(consumer, message);
    set_error(&scene->error, STATUS_NO_VERDICT, "%s", g_strchomp(message->str));
    scene->result->marks.never_started = true;
}
