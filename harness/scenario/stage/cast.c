#include "harness/scenario/stage/cast.h"

#include "base/suggest.h"
#include "base/units.h"
#include "harness/yaml/references.h"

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
    { "standby_of", SHAPE_TEXT,
      .about = "Makes it a physical standby of a server that is declared before it." },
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

static bool link_to_primary(GArray *cast, guint index, GError **error)
{
    struct role *standby = &g_array_index(cast, struct role, index);
    const struct node *name = node_get(standby->declaration, "standby_of");
    if (!name)
        return true;
    struct role *primary = cast_find(cast, name->text);
    if (!primary) {
        g_autoptr(GPtrArray) names = cast_names(cast);
        g_autofree char *message = unknown_word_message("server", name->text, names);
        return node_reject(name, error, "%s", message);
    }
    if (primary >= standby)
        return node_reject(name, error,
                           "a standby has to come after its primary, in the order: publisher, "
                           "subscriber, then those under \"servers:\"");
    if (node_get(standby->declaration, "initdb") || node_get(standby->declaration, "postgres"))
        return node_reject(name, error,
                           "a standby is a copy of its primary, so \"initdb:\" and \"postgres:\" "
                           "belong to the %s",
                           primary->name);
    standby->primary = primary;
    primary->is_used = true;
    primary->needs_own_server = "has a standby";
    return true;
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
        { "publisher", publisher, publisher || is_asked, reason, NULL },
        { "subscriber", subscriber, subscriber != NULL, reason, NULL },
    };
    g_autoptr(GArray) cast = g_array_append_vals(g_array_new(false, false, sizeof *pair), pair, 2);
    for (guint i = 0; i < node_count(others); i++) {
        const struct role role = { node_key(others, i)->text, node_item(others, i), true, reason,
                                   NULL };
        g_array_append_val(cast, role);
    }
    for (guint i = 0; i < cast->len; i++) {
        if (!link_to_primary(cast, i, error))
            return NULL;
    }
    return g_steal_pointer(&cast);
}

GPtrArray *cast_names(const GArray *cast)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < cast->len; i++)
        g_ptr_array_add(names, (char *)g_array_index(cast, struct role, i).name);
    return names;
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
