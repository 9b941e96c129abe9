#include "harness/scenario/stage/cast.h"

#include "base/units.h"
#include "harness/scenario/references.h"

static bool check_setting_name(const char *text, GError **error)
{
    return is_setting_name(text) ||
           bad_input(error, "\"%s\" cannot be a setting's name; write NAME: VALUE", text);
}

static bool check_initdb_option(const char *text, GError **error)
{
    return *text == '-' ||
           bad_input(error, "expected an option such as --wal-segsize=1, not \"%s\"", text);
}

static bool check_major(const char *text, GError **error)
{
    return parse_count(text, &(uint64_t){ 0 }) || strcmp(text, "other") == 0 ||
           bad_input(error, "expected a major version such as 14, or other, not \"%s\"", text);
}

const struct key server_keys[] = {
    { "settings", SHAPE_SETTINGS, check_setting_name, .about = "As in postgresql.conf." },
    { "initdb", SHAPE_TEXTS, check_initdb_option, .about = "Options such as --wal-segsize=1." },
    { "postgres", SHAPE_TEXT, check_major,
      .about = "A major version, or \"other\" for the one furthest from the run's." },
    { 0 },
};

bool check_new_server_name(const char *text, GError **error)
{
    if (g_regex_match_simple("^(publisher|subscriber)\\z", text, G_REGEX_CASELESS, 0))
        return bad_input(error, "declare the %s at the top level, beside \"servers:\"", text);
    if (g_ascii_strcasecmp(text, "proxy") == 0)
        return bad_input(error, "\"proxy\" is the name of the proxy's log");
    return check_variable_name(text, error);
}

GArray *cast_new(const struct node *root, GError **error)
{
    const struct node *others = node_get(root, "servers");
    if (node_count(others) + 2 > SERVERS_MAX) {
        (void)node_reject(others, error, "over the limit of %d servers in all", SERVERS_MAX);
        return NULL;
    }
    const struct node *subscriber = node_get(root, "subscriber");
    const struct node *publisher = node_get(root, "publisher");
    const struct node *requirements = node_get(root, "requires");
    const char *reason = get_flag(requirements, "own_server") ? "requires own_server" : NULL;
    bool is_asked = node_get(requirements, "plugins") || node_get(requirements, "settings");
    const struct role pair[] = {
        { "publisher", publisher, publisher || is_asked, reason },
        { "subscriber", subscriber, subscriber != NULL, reason },
    };
    GArray *cast = g_array_append_vals(g_array_new(false, false, sizeof *pair), pair, 2);
    for (guint i = 0; i < node_count(others); i++) {
        const struct role role = { node_key(others, i)->text, node_item(others, i), true, reason };
        g_array_append_val(cast, role);
    }
    return cast;
}

struct role *cast_find(const GArray *cast, const char *name)
{
    for (guint i = 0; i < cast->len; i++) {
        struct role *role = &g_array_index(cast, struct role, i);
        if (g_ascii_strcasecmp(role->name, name) == 0)
            return role;
    }
    return NULL;
}

static bool add_role(const struct role *role, const char *script, struct stage *stage,
                     GError **error)
{
    /* The scenario's check has refused every reference here but ${$}. */
    g_autoptr(Node) declaration =
        role->declaration ? finish_references(role->declaration, NULL, NULL, NULL) : NULL;
    const struct node *map = node_get(declaration, "settings");
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    /* Else each LOG line is followed by its statement, which crowds the log's end and is counted
     * again by `log` steps. */
    if (!stage->source->is_given) {
        g_ptr_array_add(settings, "log_min_error_statement");
        g_ptr_array_add(settings, "fatal");
    }
    for (guint i = 0; i < node_count(map); i++) {
        g_ptr_array_add(settings, node_key(map, i)->text);
        g_ptr_array_add(settings, node_item(map, i)->text);
    }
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
        .needs_own_server = role->needs_own_server,
        .script = script,
    };
    return stage_add_server(stage, &plan, error);
}

bool cast_add_to_stage(const GArray *cast, const char *script, struct stage *stage, GError **error)
{
    for (guint i = 0; i < cast->len; i++) {
        const struct role *role = &g_array_index(cast, struct role, i);
        if (role->is_used && !add_role(role, script, stage, error))
            return false;
    }
    return true;
}
