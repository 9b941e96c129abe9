#include "harness/verify/runner/runner.h"

#include "base/linux.h"
#include "harness/system/files.h"
#include "harness/system/processes/strays.h"
#include "harness/system/shortage.h"
#include "harness/verify/system/hook.h"

enum { EXISTING_ROW_COUNT = 3, NAME_SIZE_MAX = 63 };

static bool has_usual_tables(const struct runner *runner)
{
    return runner->context->workload->is_builtin && !trial_advised_part(runner->trial) &&
           !strchr(runner->settings->publication, '{');
}

static unsigned needs_of(const struct runner *runner)
{
    unsigned traits = trial_fault_traits(runner->trial);
    return (traits & FAULT_NEEDS_STANDBY ? NEEDS_STANDBY : 0) |
           (traits & FAULT_CROSSES_BOUNDARY ? NEEDS_NEAR_BOUNDARY : 0) |
           (traits & FAULT_CRASHES_SINK ? NEEDS_LAZY_SINK : 0) |
           (has_usual_tables(runner) ? NEEDS_USUAL_TABLES : 0) |
           (runner->context->sink->needs_server ? NEEDS_SINK_SERVER : 0);
}

static bool name_trial(struct runner *runner, GError **error)
{
    g_autofree char *name = g_strconcat("walfault_", runner->recorder->history->terms.nonce, NULL);
    runner->directory = g_build_filename(runner->context->directory, name, NULL);
    runner->env = consumer_env_new(runner->context, runner->directory);
    consumer_env_set(runner->env, "trial", name);
    g_autofree char *slot = servers_fill_name(
        runner->servers, runner->settings->slot ? runner->settings->slot : name, name);
    servers_name_publication(runner->servers, name);
    consumer_env_set(runner->env, "slot", slot);
    consumer_env_set(runner->env, "publication", runner->servers->publication);
    if (strlen(slot) > NAME_SIZE_MAX || strlen(runner->servers->publication) > NAME_SIZE_MAX)
        return settings_reject(
            runner->settings, strlen(slot) > NAME_SIZE_MAX ? "slot" : "publication", error,
            "with its placeholders filled in, it is longer than %d bytes", NAME_SIZE_MAX);
    return make_private_directory(runner->directory, NULL, error);
}

static bool write_older_rows(struct runner *runner, GError **error)
{
    const struct workload *workload = runner->context->workload;
    if (!writer_create_tables(&runner->writer, runner->trial->parts, error) ||
        (!runner_sends_older_rows(runner) &&
         !writer_prepare_parts(&runner->writer, runner->trial->parts, error)))
        return false;
    return !runner->settings->copies_rows ||
           (writer_run(&runner->writer, workload->existing_rows, EXISTING_ROWS, error) &&
            (!workload->handover->len || writer_repeat(&runner->writer, workload->handover,
                                                       HARNESS_WRITES, EXISTING_ROW_COUNT, error)));
}

static bool open_source(struct runner *runner, GError **error)
{
    const char *slot = consumer_env_get(runner->env, "slot");
    if (((needs_of(runner) & NEEDS_STANDBY) && !servers_add_standby(runner->servers, error)) ||
        (!runner->settings->own_slot &&
         !writer_create_slot(&runner->writer, slot, runner->settings->plugin, error)))
        return false;
    runner->source = source_proxy_new(runner->env, runner->recorder);
    if (!source_proxy_listen(runner->source, runner->servers->publisher, error))
        return false;
    struct login login = server_login(runner->servers->publisher);
    g_autofree char *direct = login_uri(&login, "");
    consumer_env_set(runner->env, "publisher_dsn", direct);
    login.host = runner->settings->advertise;
    login.port = runner->source->port;
    consumer_env_set_login(runner->env, &login);
    if (!runner->settings->require_tls)
        return true;
    g_autofree char *root = g_build_filename(runner->directory, "root.crt", NULL);
    consumer_env_set(runner->env, "root_cert", root);
    return source_proxy_demand_tls(runner->source, root, error);
}

static bool watches_files(const struct runner *runner)
{
    unsigned traits = trial_fault_traits(runner->trial);
    return (traits & FAULT_WATCHES_FILES) ||
           ((traits & FAULT_IS_SURVEY) && !runner->context->baseline->measures.file_obstacle);
}

struct runner *runner_open(struct servers *servers, const struct trial *trial,
                           struct history *history, struct idle_listener listener)
{
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){
        .context = servers->context,
        .settings = servers->context->settings,
        .trial = trial,
        .servers = servers,
        .listener = listener,
        .recorder = recorder_new(history),
        .timeouts.regex = g_regex_new("walsender process due to replication timeout", 0, 0, NULL),
    };
    runner->writer = (struct writer){ servers, .recorder = runner->recorder };
    GError **error = &runner->error;
    if (!servers_prepare(servers, needs_of(runner), error) || !name_trial(runner, error) ||
        ((trial_part_traits(trial) & PART_TAKES_LONG) &&
         !servers_lengthen_timeout(servers, error)) ||
        !write_older_rows(runner, error) ||
        !(runner->sink = sink_open(servers, runner->env, runner->recorder, trial->parts, error)))
        return runner;
    RECORD(runner->recorder, FACT_SET_UP);
    log_file_mark(servers->publisher->log);
    if (!open_source(runner, error) || !consumer_env_finish(runner->env, error))
        return runner;
    runner->needs_teardown = true;
    g_autoptr(GBytes) output = hook_run(runner->env, "setup", false, error);
    if (output && watches_files(runner))
        runner->files =
            file_calls_new(runner->context->loop, runner->recorder, runner->directory, error);
    if (!runner->error)
        runner->consumer = consumer_new(runner->env, runner->recorder, runner->files, error);
    return runner;
}

/* If a server died or the machine ran out of something, the trial has no verdict. */
static void blame_machine(struct runner *runner)
{
    struct server *const servers[] = { runner->servers->publisher, runner->servers->sink_server };
    g_autofree char *output =
        runner->consumer ? consumer_output_tail(runner->consumer->output) : NULL;
    g_autofree char *found = shortage_in_text(output);
    for (size_t i = 0; i < G_N_ELEMENTS(servers) && servers[i] && !found; i++) {
        found = shortage_in_log(servers[i]->log);
        if (!found && runner->consumer && server_has_stopped(servers[i]))
            found = g_strdup_printf("the %s is no longer running", servers[i]->name);
    }
    g_autoptr(GError) effect = found ? g_steal_pointer(&runner->error) : NULL;
    if (found)
        set_error(&runner->error, STATUS_NO_VERDICT, "%s%s%s", found, effect ? "\n" : "",
                  effect ? effect->message : "");
}

char *runner_close(struct runner *runner, GError **error)
{
    bool has_finding = checker_update(runner->recorder->checker)->decision == DECISION_FAIL;
    if (runner->error || has_finding)
        blame_machine(runner);
    if (runner->sink)
        sink_set_group(runner->sink, 0);
    char *log = runner->consumer ? consumer_finish(runner->consumer) : NULL;
    if (runner->needs_teardown) {
        source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
        /* A finding outranks a teardown that fails. */
        g_bytes_unref(
            hook_run(runner->env, "teardown", true, has_finding ? NULL : runner_error(runner)));
    }
    if (runner->needs_teardown && settings_given(runner->settings, "setup"))
        kill_processes_with_variable("WALFAULT_TRIAL", consumer_env_get(runner->env, "trial"), 0);
    file_calls_free(runner->files);
    source_proxy_free(runner->source);
    sink_free(runner->sink);
    consumer_env_free(runner->env);
    if (runner->directory && !runner->context->source->workspace->keep)
        remove_tree(runner->directory);
    if (runner_is_over(runner))
        set_error(runner_error(runner), STATUS_NO_VERDICT, "the trial was interrupted");
    if (runner->error)
        servers_clear(runner->servers);
    *error = runner->error;
    g_free(runner->directory);
    g_regex_unref((GRegex *)runner->timeouts.regex);
    recorder_free(runner->recorder);
    g_free(runner);
    return log;
}

struct expectation runner_expects(const struct runner *runner, const struct change *change)
{
    const struct baseline *baseline = runner->context->baseline;
    const struct expectation own = baseline_expects(baseline, change->part->name, change->ordinal);
    for (guint i = 0; !own.most && i < runner->trial->parts->len; i++) {
        const struct part *part = trial_part(runner->trial, i);
        if (part->original && g_str_equal(part->name, change->part->name))
            return baseline_expects(baseline, part->original->name, change->ordinal);
    }
    return own;
}

void runner_record_slot(struct runner *runner)
{
    uint64_t lsn = source_proxy_read_slot(runner->source, runner->servers->publisher);
    RECORD(runner->recorder, FACT_SLOT, .lsn = lsn);
}

void runner_record_memory(struct runner *runner)
{
    RECORD(runner->recorder, FACT_MEMORY,
           .value = (int64_t)group_peak_bytes(runner->consumer->group));
}

void runner_record_timeouts(struct runner *runner)
{
    /* A failover brings another log. */
    if (runner->searched_log != runner->servers->publisher->log)
        runner->timeouts = (struct log_search){ .regex = runner->timeouts.regex };
    runner->searched_log = runner->servers->publisher->log;
    size_t before = runner->timeouts.matches;
    if (log_file_count(runner->searched_log, &runner->timeouts) > before)
        RECORD(runner->recorder, FACT_TIMED_OUT);
}
