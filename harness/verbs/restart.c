/* restart, crash, stop and start: shut a server down, fast or immediately, and bring it back. */
#include "harness/verbs/verb.h"

/* A fast shutdown waits until each consumer has acknowledged everything, which a built-in reader
 * never does by itself. */
static void cut_readers_off(struct stage *stage, const struct server *server)
{
    for (guint i = 0; i < stage->readers->len; i++) {
        const struct reader *reader = stage->readers->pdata[i];
        struct link *link = stage_link_of(stage, reader);
        if (link && stage_server_of(stage, reader) == server)
            link_close(link);
    }
}

static struct server *named_server(const struct stage *stage, const struct step *step)
{
    return stage_server(stage, step->value->is_null ? NULL : step->value->text);
}

static bool await_stop(struct server *server, const struct step *step, GError **error)
{
    return loop_wait(server->loop, server_has_stopped, server, step->deadline_us) ||
           fail(error,
                "the %s did not shut down within %s; a fast shutdown waits until every consumer "
                "has acknowledged all that it was sent",
                server->name, WITHIN(step));
}

static bool run_stop(struct stage *stage, const struct step *step, GError **error)
{
    struct server *server = named_server(stage, step);
    const char *mode = node_get_text(step->map, "mode");
    bool is_crash =
        step->verb == &verb_crash || (mode && g_ascii_strcasecmp(mode, "immediate") == 0);
    bool waits = !node_get(step->map, "wait") || get_flag(step->map, "wait");
    if (waits && !is_crash)
        cut_readers_off(stage, server);
    timeline_add(
        stage->timeline,
        &(struct moment){ MOMENT_FAULT, .label = is_crash ? "crash" : step->verb->keys->name });
    if (!server_request_stop(server, is_crash ? SHUTDOWN_IMMEDIATE : SHUTDOWN_FAST, error))
        return false;
    if (!stage_has_stopped(stage, server))
        g_ptr_array_add(stage->stopped, server);
    bool stopped = !waits || await_stop(server, step, error);
    stage_close_sessions(stage, server);
    return stopped;
}

static bool run_start(struct stage *stage, const struct step *step, GError **error)
{
    struct server *server = named_server(stage, step);
    if (!stage_has_stopped(stage, server))
        return bad_input(error, "the %s is running; stop it first", server->name);
    if (!await_stop(server, step, error))
        return false;
    g_autoptr(GError) cause = NULL;
    bool started = server_start(server, step->deadline_us, &cause);
    bool refused = !started && server_has_stopped(server);
    if (!refused)
        g_ptr_array_remove(stage->stopped, server);
    if (!started && !refused) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (get_flag(step->map, "fails"))
        return refused || mismatch(error, "the server to refuse to start", "it started");
    return started || mismatch(error, "the server to start", cause->message);
}

static bool run_restart(struct stage *stage, const struct step *step, GError **error)
{
    return run_stop(stage, step, error) && run_start(stage, step, error);
}

#define SERVER_KEY(name, sentence)                                                                 \
    {                                                                                              \
        name, SHAPE_TEXT, .traits = KEY_MAY_BE_EMPTY | KEY_NAMES_SERVER, .about = (sentence)       \
    }

static const struct key restart_keys[] = {
    SERVER_KEY("restart", "Shuts a server down cleanly, and starts it again."),
    { 0 },
};

static const struct key crash_keys[] = {
    SERVER_KEY("crash", "Stops a server without a checkpoint, and starts it again."),
    { 0 },
};

static bool check_mode(const char *text, GError **error)
{
    return check_choice("mode", text, (const char *[]){ "fast", "immediate", NULL }, error);
}

static const struct key stop_keys[] = {
    SERVER_KEY("stop", "Shuts a server down, and leaves it down."),
    { "mode", SHAPE_TEXT, check_mode,
      .about = "fast, the default, is a clean shutdown. immediate is a crash." },
    { "wait", SHAPE_TEXT, check_boolean,
      .about = "With false, only asks for the shutdown, and leaves the readers connected." },
    { 0 },
};

static const struct key start_keys[] = {
    SERVER_KEY("start", "Starts a server that was stopped."),
    { "fails", SHAPE_TEXT, check_boolean, .about = "It refuses to start." },
    { 0 },
};

const struct verb verb_restart = { restart_keys, run_restart, .traits = VERB_NEEDS_OWN_SERVER };
const struct verb verb_crash = { crash_keys, run_restart, .traits = VERB_NEEDS_OWN_SERVER };
const struct verb verb_stop = { stop_keys, run_stop, .traits = VERB_NEEDS_OWN_SERVER };
const struct verb verb_start = { start_keys, run_start, .traits = VERB_NEEDS_OWN_SERVER };
