/* restart and crash: stop a server by a fast or an immediate shutdown, and start it again. */
#include "harness/verbs/verb.h"

/* A fast shutdown waits until each consumer has acknowledged everything, which a built-in reader
 * never does by itself. */
static void cut_readers_off(struct stage *stage)
{
    for (guint i = 0; i < stage->readers->len; i++) {
        struct link *link = stage_link_of(stage, stage->readers->pdata[i]);
        if (link)
            link_close(link);
    }
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct server *server = stage_server(stage, step->value->text);
    bool is_clean = step->verb == &verb_restart;
    if (is_clean && server == stage->publisher)
        cut_readers_off(stage);
    bool restarted = server_restart(server, is_clean ? SHUTDOWN_FAST : SHUTDOWN_IMMEDIATE,
                                    step->deadline_us, error);
    stage_close_sessions(stage, server);
    return restarted;
}

static const struct key restart_keys[] = {
    { "restart", SHAPE_TEXT, check_server_name, .traits = KEY_MAY_BE_EMPTY },
    { 0 },
};

static const struct key crash_keys[] = {
    { "crash", SHAPE_TEXT, check_server_name, .traits = KEY_MAY_BE_EMPTY },
    { 0 },
};

const struct verb verb_restart = { restart_keys, run, .traits = VERB_NAMES_SERVER };
const struct verb verb_crash = { crash_keys, run, .traits = VERB_NAMES_SERVER };
