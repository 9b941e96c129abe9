#include "harness/servers/throwaway.h"

#include "harness/servers/plugins.h"

static void append_log(const struct server *server, GError **error)
{
    g_autoptr(GString) tail = g_string_new("\n");
    log_file_append_section(server->log, "Its log", tail);
    error_append(error, "%s", g_strchomp(tail->str));
}

static bool change_password(struct throwaway *throwaway, GError **error)
{
    throwaway->password = g_uuid_string_random();
    if (!server_run_generated(throwaway->server,
                              "select format('alter role current_user password %L', $1::text)",
                              (const char *[]){ throwaway->password, NULL }, error))
        return false;
    throwaway->server->login.password = throwaway->password;
    return true;
}

/* Those that are not installed are left out. */
static void allow_usual_plugins(struct server *server)
{
    static const char *const plugins[] = { "test_decoding", "wal2json", "decoderbufs" };
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++)
        server_allow_plugin(server, plugins[i]);
}

struct throwaway *throwaway_start(struct loop *loop, const struct source_request *request,
                                  const GPtrArray *settings, GError **error)
{
    g_autoptr(Throwaway) throwaway = g_new0(struct throwaway, 1);
    if (!(throwaway->sources = source_set_open(loop, request, false, error)))
        return NULL;
    const struct server_plan plan = { .name = "publisher",
                                      .directory = throwaway->sources->workspace->path,
                                      .settings = settings };
    throwaway->server = server_create(loop, throwaway->sources->sources->pdata[0], &plan, error);
    if (!throwaway->server)
        return NULL;
    g_autoptr(GError) cause = NULL;
    if (!server_start(throwaway->server, deadline_in(SECONDS(60)), &cause) ||
        !change_password(throwaway, &cause)) {
        set_error(error, STATUS_NO_VERDICT, "%s", cause->message);
        append_log(throwaway->server, error);
        return NULL;
    }
    allow_usual_plugins(throwaway->server);
    return g_steal_pointer(&throwaway);
}

bool throwaway_check(struct throwaway *throwaway, GError **error)
{
    if (!server_has_stopped(throwaway->server))
        return true;
    set_error(error, STATUS_NO_VERDICT, "the publisher is no longer running");
    append_log(throwaway->server, error);
    return false;
}

bool throwaway_close(struct throwaway *throwaway, GError **error)
{
    g_clear_pointer(&throwaway->server, server_free);
    return !throwaway->sources || source_set_close(throwaway->sources, error);
}

void throwaway_free(struct throwaway *throwaway)
{
    if (!throwaway)
        return;
    throwaway_close(throwaway, NULL);
    source_set_free(throwaway->sources);
    g_free(throwaway->password);
    g_free(throwaway);
}
