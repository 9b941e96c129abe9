#include "harness/servers/cluster/cluster.h"

#include "harness/servers/cluster/config.h"
#include "harness/servers/cluster/standby.h"
#include "harness/servers/cluster/template.h"
#include "harness/system/files.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool start_program(const struct server *server, struct server_program program,
                          struct process *process, GError **error)
{
    char port[8];
    g_snprintf(port, sizeof port, "%u", server->port);
    const char *const variables[] = {
        "PGHOST", "127.0.0.1", "PGPORT",     port,
        "PGUSER", "postgres",  "PGPASSWORD", server->login.password,
        "LC_ALL", "C",         "TZ",         "UTC",
        NULL,
    };
    program.variables = variables;
    return server->source->kind->start(server, &program, process, error);
}

char *cluster_run(const struct server *server, const char *const *arguments, const char *directory,
                  int64_t deadline_us, GError **error)
{
    g_autofree char *log_path = g_strconcat(server->log->path, ".", arguments[0], NULL);
    g_autoptr(LogFile) log = log_file_new(log_path, error);
    const struct server_program program = { arguments, directory, .log = log,
                                            .orphan_signal = SIGTERM };
    struct process process;
    if (!log || !start_program(server, program, &process, error))
        return NULL;
    g_autofree char *how = process_await(&process, server->loop, deadline_us, SIGTERM);
    char *output = NULL;
    if (!how)
        return g_file_get_contents(log_path, &output, NULL, error) ? output : NULL;
    g_autoptr(GString) tail = g_string_new("\n");
    log_file_append_section(log, "Its output", tail);
    set_error(error, STATUS_NO_VERDICT, "%s from %s %s%s", arguments[0], server->source->origin,
              how, g_strchomp(tail->str));
    return NULL;
}

static bool learn_version(struct source *source, const struct server *server, GError **error)
{
    g_autofree char *output = cluster_run(server, (const char *[]){ "postgres", "--version", NULL },
                                          source->workspace->path, deadline_in(SECONDS(60)), error);
    return output && source_set_version(source, output, error);
}

bool cluster_prepare_source(struct source *source, GError **error)
{
    const struct server_plan plan = { .name = "setup", .directory = source->workspace->path };
    g_autoptr(Server) server = server_claim(source->set->loop, source, &plan, error);
    if (!server || (source->kind->check && !source->kind->check(server, error)) ||
        !(source->version || learn_version(source, server, error)))
        return false;
    g_autofree char *template = template_obtain(server, NULL, error);
    return template != NULL;
}

static bool copy_template(const struct server *server, const char *const *options, GError **error)
{
    g_autofree char *template = template_obtain(server, options, error);
    return template &&
           copy_tree(template, server->data, &server->source->workspace->account, error);
}

bool cluster_create(struct server *server, const struct server_plan *plan, GError **error)
{
    server->data = g_build_filename(plan->directory, plan->name, NULL);
    return (plan->standby_of ? standby_copy(server, plan->standby_of, error)
                             : copy_template(server, plan->initdb, error)) &&
           config_write(server, plan, error);
}

static char *lock_file_path(const struct server *server)
{
    return g_build_filename(server->data, "postmaster.pid", NULL);
}

bool cluster_launch(struct server *server, GError **error)
{
    if (!server_has_stopped(server))
        return fail(error, "the %s is running already", server->name);
    /* One that a killed server has left would still say "ready". */
    g_autofree char *lock_file = lock_file_path(server);
    unlink(lock_file);
    const struct server_program program = {
        .arguments = (const char *[]){ "postgres", "-D", server->data, NULL },
        .directory = server->data,
        .log = server->log,
        .orphan_signal = SIGQUIT,
    };
    return start_program(server, program, &server->process, error);
}

/* The lock file says when connections are taken. Asking by connecting would litter the log. */
static bool is_ready_or_gone(void *context)
{
    g_autofree char *path = lock_file_path(context);
    g_autofree char *text = NULL;
    return server_has_stopped(context) ||
           (g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "\nready"));
}

bool cluster_wait_until_ready(struct server *server, int64_t deadline_us, GError **error)
{
    if (!loop_poll(server->loop, is_ready_or_gone, server, deadline_us))
        return no_verdict(error, "the %s did not start in time", server->name);
    if (server->process.pid)
        return true;
    g_autofree char *how = describe_wait_status(server->process.wait_status);
    return no_verdict(error, "the %s did not start: it %s", server->name, how);
}
