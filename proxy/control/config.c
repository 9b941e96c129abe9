#include "proxy/control/config.h"

#include "base/text.h"
#include "proxy/control/reading.h"

#include <netdb.h>

static char *look_up(const char *host)
{
    struct addrinfo *entries = NULL;
    if (getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &entries) != 0)
        return g_strdup("");
    char *numeric = preferred_host(entries);
    freeaddrinfo(entries);
    return numeric;
}

static GPtrArray *read_plans(const struct fleet *fleet, yajl_val document, GPtrArray *warnings,
                             GError **error)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (;;) {
        struct reading reading = { fleet, hosts, .warnings = warnings };
        GPtrArray *plans = read_member_plans(&reading, document, error);
        if (!reading.wanted_host)
            return plans;
        g_hash_table_insert(hosts, reading.wanted_host, look_up(reading.wanted_host));
        g_ptr_array_set_size(warnings, 0);
        g_clear_error(error);
    }
}

static bool add_proxies(struct fleet *fleet, const char *text, GPtrArray *warnings, GError **error)
{
    g_autoptr(Document) document = document_parse(span_of_text(text), error);
    g_autoptr(GPtrArray) plans = document ? read_plans(fleet, document, warnings, error) : NULL;
    for (guint i = 0; plans && i < plans->len; i++) {
        struct member_plan *plan = plans->pdata[i];
        if (fleet_find(fleet, plan->name))
            return bad_input(error, "proxy %u: the name \"%s\" is taken", i + 1, plan->name);
        if (!fleet_add(fleet, plan, error))
            return false;
    }
    return plans != NULL;
}

bool config_load(struct fleet *fleet, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text)
        return false;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    bool added = add_proxies(fleet, text, warnings, error);
    for (guint i = 0; i < warnings->len; i++)
        journal_note(&fleet->journal, 0, "warning: %s: ignoring %s", path,
                     (const char *)warnings->pdata[i]);
    if (!added)
        g_prefix_error(error, "%s: ", path);
    return added;
}
