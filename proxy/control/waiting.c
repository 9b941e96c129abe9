#include "proxy/control/waiting.h"

#include "base/suggest.h"
#include "base/units.h"

static bool read_fired(struct rule_wait *wait, const char *text, GError **error)
{
    return parse_count_within(text, 1, G_MAXINT32, &wait->fired, error);
}

static bool read_timeout(struct rule_wait *wait, const char *text, GError **error)
{
    if (!parse_duration(text, &wait->timeout_us))
        return bad_input(error, "expected " DURATION_EXPECTED ", not \"%s\"", text);
    return wait->timeout_us <= WAIT_US_MAX ||
           bad_input(error, "%s is over the limit of %s", text, duration_text(WAIT_US_MAX).text);
}

static const struct {
    const char *name;
    bool (*read)(struct rule_wait *wait, const char *text, GError **error);
} parameters[] = { { "fired", read_fired }, { "timeout", read_timeout } };

static bool read_parameter(struct rule_wait *wait, const char *name, const char *value,
                           GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        g_ptr_array_add(names, (char *)parameters[i].name);
        if (g_ascii_strcasecmp(parameters[i].name, name) != 0)
            continue;
        if (parameters[i].read(wait, value, error))
            return true;
        g_prefix_error(error, "%s: ", parameters[i].name);
        return false;
    }
    g_autofree char *message = unknown_word_message("parameter", name, names);
    return bad_input(error, "%s", message);
}

bool rule_wait_parse(struct rule_wait *wait, const char *query, GError **error)
{
    *wait = (struct rule_wait){ .fired = 1, .timeout_us = SECONDS(10) };
    g_autoptr(GHashTable) given =
        g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!given)
        return bad_input(error, "expected a query such as ?fired=2&timeout=30s");
    GHashTableIter each;
    g_hash_table_iter_init(&each, given);
    for (void *name = NULL, *value = NULL; g_hash_table_iter_next(&each, &name, &value);) {
        if (!read_parameter(wait, name, value, error))
            return false;
    }
    return true;
}
