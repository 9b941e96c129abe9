#include "proxy/control/reading.h"

#include "base/suggest.h"

/* Is false, so that a function can end with it. */
static bool blame(struct reading *reading, enum mistake mistake)
{
    reading->mistake = mistake;
    return false;
}

static bool require_field(struct reading *reading, const char *text, const char *key,
                          GError **error)
{
    if (text && *text)
        return true;
    blame(reading, MISTAKE_MISSING_FIELD);
    return bad_input(error, "missing required field: %s", key);
}

static bool check_name(const char *name, GError **error)
{
    return strlen(name) <= NAME_SIZE_MAX ||
           bad_input(error, "a name is longer than the limit of %d bytes", NAME_SIZE_MAX);
}

static void warn_of_other_keys(const struct reading *reading, yajl_val object,
                               const char *const *keys, size_t count)
{
    if (!reading->warnings || !object)
        return;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < count && keys[i]; i++)
        g_ptr_array_add(known, (char *)keys[i]);
    for (size_t i = 0; i < object->u.object.len && known->len; i++) {
        g_autofree char *key = g_ascii_strdown(object->u.object.keys[i], -1);
        if (!g_ptr_array_find_with_equal_func(known, key, g_str_equal, NULL))
            g_ptr_array_add(reading->warnings, unknown_word_message("key", key, known));
    }
}

static struct toxic *read_toxic_identity(struct reading *reading, yajl_val value, GError **error)
{
    const char *name = "";
    const char *type = "";
    const char *stream = "downstream";
    if (!document_expect(value, yajl_t_object, "a toxic", error) ||
        !document_get_string(value, "name", &name, error) ||
        !document_get_string(value, "type", &type, error) ||
        !document_get_string(value, "stream", &stream, error) || !check_name(name, error)) {
        blame(reading, MISTAKE_MALFORMED);
        return NULL;
    }
    bool upstream = g_ascii_strcasecmp(stream, "upstream") == 0;
    if (!upstream && g_ascii_strcasecmp(stream, "downstream") != 0) {
        set_error(error, STATUS_BAD_INPUT,
                  "stream was invalid, can be either upstream or downstream");
        return NULL;
    }
    if (!toxic_kind_named(type)) {
        set_error(error, STATUS_BAD_INPUT, "invalid toxic type");
        if (reading->warnings)
            error_append(error, "; no type is called \"%.40s\"", type);
        return NULL;
    }
    struct toxic *toxic = g_new(struct toxic, 1);
    *toxic = (struct toxic){
        .kind = toxic_kind_named(type),
        .name = *name ? g_strdup(name) : g_strconcat(type, "_", stream, NULL),
        .stream = g_strdup(stream),
        .from = upstream ? SIDE_CLIENT : SIDE_SERVER,
        .toxicity = 1,
    };
    return toxic;
}

bool read_toxic_settings(struct reading *reading, yajl_val value, struct toxic *toxic,
                         GError **error)
{
    const struct toxic_kind *kind = toxic->kind;
    struct toxic changed = *toxic;
    yajl_val attributes = NULL;
    if (!document_expect(value, yajl_t_object, "a toxic", error) ||
        !document_get_number(value, "toxicity", true, &changed.toxicity, error) ||
        !document_get(value, "attributes", yajl_t_object, &attributes, error))
        return blame(reading, MISTAKE_MALFORMED);
    for (size_t i = 0; i < TOXIC_ATTRIBUTES_MAX && kind->attributes[i]; i++) {
        if (!document_get_number(attributes, kind->attributes[i], kind->takes_fractions,
                                 &changed.attributes[i], error))
            return blame(reading, MISTAKE_MALFORMED);
    }
    *toxic = changed;
    return true;
}

const char *read_rule_text(struct reading *reading, yajl_val value, GError **error)
{
    const char *text = NULL;
    if (!document_expect(value, yajl_t_object, "a rule", error) ||
        !document_get_string(value, "rule", &text, error)) {
        blame(reading, MISTAKE_MALFORMED);
        return NULL;
    }
    return require_field(reading, text, "rule", error) ? text : NULL;
}

static bool read_rules(struct reading *reading, yajl_val list, struct rule_set *rules,
                       GError **error)
{
    for (size_t i = 0; list && i < list->u.array.len; i++) {
        yajl_val value = list->u.array.values[i];
        const char *text =
            YAJL_IS_STRING(value) ? value->u.string : read_rule_text(reading, value, error);
        if (!text || !rule_set_add(rules, text, error)) {
            g_prefix_error(error, "rule %zu: ", i + 1);
            return false;
        }
    }
    return true;
}

struct toxic *read_toxic(struct reading *reading, yajl_val value, const GPtrArray *toxics,
                         GError **error)
{
    static const char *const keys[] = { "name", "type", "stream", "toxicity", "attributes" };
    g_autoptr(Toxic) toxic = read_toxic_identity(reading, value, error);
    if (toxic && toxics_find(toxics, toxic->name)) {
        blame(reading, MISTAKE_NAME_TAKEN);
        set_error(error, STATUS_BAD_INPUT, "toxic already exists");
        return NULL;
    }
    if (!toxic || !read_toxic_settings(reading, value, toxic, error) ||
        !check_limit(toxics->len + 1, TOXICS_MAX, "toxics", error))
        return NULL;
    warn_of_other_keys(reading, value, keys, G_N_ELEMENTS(keys));
    warn_of_other_keys(reading, document_find(value, "attributes"), toxic->kind->attributes,
                       TOXIC_ATTRIBUTES_MAX);
    return g_steal_pointer(&toxic);
}

/* Toxiproxy ignores them in a request, and its clients send back whatever they last saw. */
static bool read_toxics(struct reading *reading, yajl_val proxy, GPtrArray *toxics, GError **error)
{
    yajl_val list = NULL;
    if (reading->warnings && !document_get(proxy, "toxics", yajl_t_array, &list, error))
        return false;
    for (size_t i = 0; list && i < list->u.array.len; i++) {
        struct toxic *toxic = read_toxic(reading, list->u.array.values[i], toxics, error);
        if (!toxic) {
            g_prefix_error(error, "toxic %zu: ", i + 1);
            return false;
        }
        g_ptr_array_add(toxics, toxic);
    }
    return true;
}

/* As in Go, ":80" has a meaning of its own. */
static bool read_address(const char *key, const char *text, const char *empty_host,
                         const char *bare_port_host, struct address *address, GError **error)
{
    g_autofree char *whole = g_strconcat(text[0] == ':' ? empty_host : "", text, NULL);
    address_clear(address);
    if (address_parse(address, whole, bare_port_host, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

static bool resolve_listen_host(struct reading *reading, struct address *listen, GError **error)
{
    if (g_hostname_is_ip_address(listen->host))
        return true;
    const char *numeric = reading->hosts ? g_hash_table_lookup(reading->hosts, listen->host) : NULL;
    if (g_ascii_strcasecmp(listen->host, "localhost") == 0)
        numeric = "127.0.0.1";
    if (!numeric)
        reading->wanted_host = g_strdup(listen->host);
    if (!numeric || !*numeric)
        return no_verdict(error, "cannot listen on %s: the host name cannot be resolved",
                          listen->host);
    g_free(listen->host);
    listen->host = g_strdup(numeric);
    return true;
}

static bool read_listen(struct reading *reading, const char *text, struct address *listen,
                        GError **error)
{
    g_autofree char *present = listen->host ? address_format(listen) : NULL;
    if (g_strcmp0(text, present) == 0)
        return true;
    return read_address("listen", *text ? text : "0", "0.0.0.0", reading->fleet->listen_host,
                        listen, error) &&
           resolve_listen_host(reading, listen, error);
}

bool read_member_changes(struct reading *reading, yajl_val value, struct member_plan *plan,
                         GError **error)
{
    const char *listen = plan->listen.host ? NULL : "";
    const char *upstream = NULL;
    if (!document_expect(value, yajl_t_object, "a proxy", error) ||
        !document_get_string(value, "listen", &listen, error) ||
        !document_get_string(value, "upstream", &upstream, error) ||
        !document_get_boolean(value, "enabled", &plan->enabled, error))
        return blame(reading, MISTAKE_MALFORMED);
    if ((upstream || !plan->upstream.host) &&
        (!require_field(reading, upstream, "upstream", error) ||
         !read_address("upstream", upstream, "127.0.0.1", NULL, &plan->upstream, error)))
        return false;
    if (listen && !read_listen(reading, listen, &plan->listen, error))
        return false;
    return !address_leads_to(&plan->upstream, &plan->listen) ||
           bad_input(error, "listen and upstream are the same, so the proxy would connect to "
                            "itself");
}

static bool read_plan(struct reading *reading, yajl_val value, struct member_plan *plan,
                      GError **error)
{
    static const char *const keys[] = { "name",     "listen", "upstream", "enabled",
                                        "protocol", "toxics", "rules" };
    const char *name = NULL;
    const char *protocol = "tcp";
    yajl_val rules = NULL;
    if (!document_expect(value, yajl_t_object, "a proxy", error) ||
        !document_get_string(value, "name", &name, error) ||
        !document_get_string(value, "protocol", &protocol, error) ||
        !document_get(value, "rules", yajl_t_array, &rules, error))
        return blame(reading, MISTAKE_MALFORMED);
    warn_of_other_keys(reading, value, keys, G_N_ELEMENTS(keys));
    if (!require_field(reading, name, "name", error) || !check_name(name, error))
        return false;
    plan->name = g_strdup(name);
    plan->is_postgres = g_ascii_strcasecmp(protocol, "postgres") == 0 ||
                        g_ascii_strcasecmp(protocol, "postgresql") == 0;
    if (!plan->is_postgres && g_ascii_strcasecmp(protocol, "tcp") != 0)
        return bad_input(error, "protocol was invalid, can be either tcp or postgres");
    return read_member_changes(reading, value, plan, error) &&
           read_rules(reading, rules, plan->rules, error) &&
           read_toxics(reading, value, plan->toxics, error);
}

struct member_plan *read_member_plan(struct reading *reading, yajl_val value, GError **error)
{
    g_autoptr(MemberPlan) plan = member_plan_new(reading->fleet);
    return read_plan(reading, value, plan, error) ? g_steal_pointer(&plan) : NULL;
}

GPtrArray *read_member_plans(struct reading *reading, yajl_val value, GError **error)
{
    if (!document_expect(value, yajl_t_array, "a list of proxies", error)) {
        blame(reading, MISTAKE_MALFORMED);
        return NULL;
    }
    if (!check_limit(value->u.array.len, MEMBERS_MAX, "proxies", error))
        return NULL;
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)member_plan_free);
    for (size_t i = 0; i < value->u.array.len; i++) {
        struct member_plan *plan = read_member_plan(reading, value->u.array.values[i], error);
        if (!plan) {
            /* Toxiproxy's own message has the place last. A rule's runs over several lines. */
            if (reading->mistake == MISTAKE_MISSING_FIELD)
                error_append(error, " at proxy %zu", i + 1);
            else
                g_prefix_error(error, "proxy %zu: ", i + 1);
            return NULL;
        }
        g_ptr_array_add(plans, plan);
    }
    return g_steal_pointer(&plans);
}
