#include "harness/scenario/stage/launch.h"

#include "harness/yaml/references.h"

#define START_US SECONDS(60)

static void add_setting(GPtrArray *settings, const char *name, const char *value)
{
    g_ptr_array_add(settings, g_strdup(name));
    g_ptr_array_add(settings, g_strdup(value));
}

/* The scenario's check has refused every reference here but ${$}. */
static struct node *declaration_of(const struct role *role)
{
    return role->declaration ? finish_references(role->declaration, NULL, NULL, NULL) : NULL;
}

/* The physical slot that a standby streams from. It is empty if the standby is to have none. */
static char *slot_name_of(const struct role *standby)
{
    g_autoptr(Node) declaration = declaration_of(standby);
    const char *chosen = node_get_text(node_get(declaration, "settings"), "primary_slot_name");
    return chosen ? g_strdup(chosen) : g_strdelimit(g_ascii_strdown(standby->name, -1), "-", '_');
}

/* Of two settings with one name, the later counts. */
static void add_settings_of(GPtrArray *settings, const struct role *role)
{
    if (role->primary) {
        g_autofree char *slot = slot_name_of(role);
        add_settings_of(settings, role->primary);
        add_setting(settings, "cluster_name", role->name);
        add_setting(settings, "primary_slot_name", slot);
        add_setting(settings, "hot_standby_feedback", "on");
    }
    g_autoptr(Node) declaration = declaration_of(role);
    const struct node *map = node_get(declaration, "settings");
    for (guint i = 0; i < node_count(map); i++)
        add_setting(settings, node_key(map, i)->text, node_item(map, i)->text);
}

static bool add_role(const struct role *role, const char *script, struct stage *stage,
                     GError **error)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    /* Else each LOG line is followed by its statement, which crowds the log's end and is counted
     * again by `log` steps. */
    if (!stage->source->is_given)
        add_setting(settings, "log_min_error_statement", "fatal");
    add_settings_of(settings, role);
    g_autoptr(Node) declaration = declaration_of(role);
    const struct node *list = node_get(declaration, "initdb");
    g_autofree const char **options = g_new0(const char *, node_count(list) + 1);
    for (guint i = 0; i < node_count(list); i++)
        options[i] = node_item(list, i)->text;
    const struct server_plan plan = {
        .name = role->name,
        .directory = stage->directory,
        .settings = settings,
        .initdb = list ? options : NULL,
        .version = node_get_text(declaration, "postgres"),
        .standby_of = role->primary ? stage_server(stage, role->primary->name) : NULL,
        .needs_own_server = role->needs_own_server,
        .script = script,
    };
    return stage_add_server(stage, &plan, error);
}

static bool prepare_primary(const struct role *standby, const struct stage *stage, GError **error)
{
    struct server *primary = stage_server(stage, standby->primary->name);
    g_autofree char *slot = slot_name_of(standby);
    if (!server_wait_until_ready(primary, deadline_in(START_US), error))
        return false;
    g_autoptr(GError) cause = NULL;
    return !*slot ||
           server_execute(primary, "select pg_create_physical_replication_slot($1, true)",
                          (const char *[]){ slot, NULL }, &cause) ||
           no_verdict(error, "cannot create a slot on the %s for the %s: %s", primary->name,
                      standby->name, cause->message);
}

static bool streams_or_has_stopped(void *standby)
{
    return server_has_stopped(standby) ||
           server_affirms(standby, "select status = 'streaming' from pg_stat_wal_receiver", NULL,
                          NULL);
}

static bool add_standby(const struct role *role, const char *script, struct stage *stage,
                        GError **error)
{
    if (!prepare_primary(role, stage, error) || !add_role(role, script, stage, error))
        return false;
    struct server *standby = stage_server(stage, role->name);
    return server_wait_until_ready(standby, deadline_in(START_US), error) &&
           (loop_poll(stage->loop, streams_or_has_stopped, standby, deadline_in(START_US)) ||
            no_verdict(error, "the %s did not begin to stream from the %s", role->name,
                       role->primary->name));
}

bool launch_cast(const GArray *cast, const char *script, struct stage *stage, GError **error)
{
    for (guint i = 0; i < cast->len; i++) {
        const struct role *role = &g_array_index(cast, struct role, i);
        if (role->is_used && !(role->primary ? add_standby : add_role)(role, script, stage, error))
            return false;
    }
    return true;
}
