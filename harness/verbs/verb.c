#include "harness/verbs/verb.h"

#include "base/text.h"

const struct verb *const verbs[] = {
    &verb_sql,       &verb_until,     &verb_slot,  &verb_read,
    &verb_expect,    &verb_ack,       &verb_rule,  &verb_clear,
    &verb_subscribe, &verb_same,      &verb_log,   &verb_restart,
    &verb_crash,     &verb_stop,      &verb_start, &verb_exec,
    &verb_consumer,  &verb_rebuild,   &verb_trial, &verb_promote,
    &verb_replayed,  &verb_caught_up, &verb_stays, &verb_close,
    &verb_finding,   &verb_diagnosis, NULL,
};

struct server *step_server(const struct stage *stage, const struct step *step)
{
    const char *name = node_get_text(step->map, "at");
    return !name && (step->verb->traits & VERB_NEEDS_SUBSCRIBER) ? stage->subscriber
                                                                 : stage_server(stage, name);
}

struct reader *step_reader(const struct stage *stage, const struct step *step, GError **error)
{
    const char *slot = node_get_text(step->map, "reader");
    struct reader *reader = stage_reader(stage, slot);
    if (!reader && slot)
        set_error(error, STATUS_BAD_INPUT, "no earlier step has read the slot \"%s\"", slot);
    else if (!reader)
        set_error(error, STATUS_BAD_INPUT, "no earlier \"read:\" step has connected");
    return reader;
}

struct standby_role {
    struct server *standby;
    const char *name;
};

static bool needs_no_password(void *context)
{
    const struct standby_role *role = context;
    return !server_affirms(role->standby,
                           "select rolpassword is null from pg_authid where rolname = $1",
                           (const char *[]){ role->name, NULL }, NULL);
}

/* A standby takes no writes, so the password has to come from its primary. */
static bool give_password_on_standby(const struct step *step, struct server *standby,
                                     GError **error)
{
    struct standby_role role = { standby, node_get_text(step->map, "user") };
    return needs_no_password(&role) ||
           (step_login(step, standby->primary, &(struct login){ 0 }, error) &&
            (loop_poll(standby->loop, needs_no_password, &role, step->deadline_us) ||
             fail(error, "the password of the role %s did not reach the %s within %s", role.name,
                  standby->name, WITHIN(step))));
}

bool step_login(const struct step *step, struct server *server, struct login *login, GError **error)
{
    *login = server_login(server);
    if (!node_get(step->map, "user"))
        return true;
    login->user = node_get_text(step->map, "user");
    if (server->source->is_given)
        return !server_affirms(server,
                               "select rolpassword is null from pg_authid where rolname = $1 and "
                               "rolname <> current_user",
                               (const char *[]){ login->user, NULL }, NULL) ||
               set_skip(error, "would give the role %s a password, so it needs a throw-away server",
                        login->user);
    if (server_followed(server))
        return give_password_on_standby(step, server, error);
    /* Copying the superuser's SCRAM secret keeps the password out of statements, and so of logs. */
    g_autoptr(PGresult) result =
        server_query(server,
                     "update pg_authid set rolpassword ="
                     "    (select rolpassword from pg_authid where rolname = current_user)"
                     " where rolname = $1 and rolpassword is null",
                     (const char *[]){ login->user, NULL }, error);
    return result != NULL;
}

struct command *step_start_command(const struct step *step, const char *slot, bool is_pgoutput)
{
    struct command *start = command_new(COMMAND_START_LOGICAL);
    start->slot = g_strdup(slot);
    const struct node *options = node_get(step->map, "options");
    if (is_pgoutput && !node_get(options, "proto_version"))
        command_add_option(start, "proto_version", "1");
    for (guint i = 0; i < node_count(options); i++) {
        const struct node *value = node_item(options, i);
        g_autofree char *name = g_ascii_strdown(node_key(options, i)->text, -1);
        command_add_option(start, name, value->is_null ? NULL : value->text);
    }
    return start;
}

bool mismatch(GError **error, const char *expected, const char *got)
{
    enum { SHOWN_SIZE_MAX = 2000 };
    g_autoptr(GString) message = g_string_new("the step did not hold\nexpected: ");
    append_shortened(message, expected, SHOWN_SIZE_MAX);
    g_string_append(message, "\ngot:      ");
    g_autoptr(GString) shown = g_string_new(NULL);
    append_shortened(shown, got, SHOWN_SIZE_MAX);
    g_string_replace(shown, "\n", "\n          ", 0);
    return fail(error, "%s%s", message->str, shown->str);
}
