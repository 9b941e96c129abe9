#include "harness/decode/live/start.h"

#include "base/status.h"
#include "decoder/plugins/plugin.h"

static void add_unless_given(struct command *start, const char *name, const char *value)
{
    if (!command_find_option(start, name))
        command_add_option(start, name, value);
}

static const char *lowest_protocol_version(const struct command *start)
{
    const struct command_option *streaming = command_find_option(start, "streaming");
    if (streaming && streaming->value && g_ascii_strcasecmp(streaming->value, "parallel") == 0)
        return "4";
    if (command_option_is_on(start, "two_phase"))
        return "3";
    return command_option_is_on(start, "streaming") ? "2" : "1";
}

static bool exists(const GPtrArray *existing, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)existing, name, g_str_equal, NULL);
}

static void offer_publications(const GPtrArray *existing, GError **error)
{
    enum { LISTED_MAX = 20 };
    for (guint i = 0; i < MIN(existing->len, LISTED_MAX); i++)
        error_append(error, "%s\"%s\"", i ? ", " : "\nThis database has ",
                     (const char *)existing->pdata[i]);
    if (existing->len)
        error_append(error, existing->len > LISTED_MAX ? " and more." : ".");
}

static bool add_publication(GString *list, const char *name, const GPtrArray *existing,
                            GError **error)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    append_quoted(quoted, name, '"');
    g_string_append_printf(list, "%s%s", list->len ? "," : "", quoted->str);
    if (exists(existing, name))
        return true;
    set_error(error, STATUS_NO_VERDICT,
              "publication %s does not exist; create it, before the slot, with\n"
              "  CREATE PUBLICATION %s FOR ALL TABLES;",
              quoted->str, quoted->str);
    offer_publications(existing, error);
    return false;
}

/* Commas separate names, unless a publication is really called that. */
static bool add_publications(GString *list, const char *text, const GPtrArray *existing,
                             GError **error)
{
    if (exists(existing, text) || !strchr(text, ','))
        return add_publication(list, text, existing, error);
    g_auto(GStrv) names = g_strsplit(text, ",", 0);
    for (char **name = names; *name; name++) {
        if (!add_publication(list, g_strstrip(*name), existing, error))
            return false;
    }
    return true;
}

static bool complete_for_pgoutput(struct command *start, char **publications,
                                  const GPtrArray *existing, GError **error)
{
    add_unless_given(start, "proto_version", lowest_protocol_version(start));
    if (command_find_option(start, "publication_names"))
        return !publications ||
               bad_input(error, "give either --publication or -o publication_names, not both");
    if (!publications) {
        set_error(error, STATUS_BAD_INPUT, "a pgoutput slot needs --publication NAME%s",
                  existing->len ? "" : "; make one with\n  CREATE PUBLICATION pub FOR ALL TABLES;");
        offer_publications(existing, error);
        return false;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (; *publications; publications++) {
        if (!add_publications(list, *publications, existing, error))
            return false;
    }
    command_add_option(start, "publication_names", list->str);
    return true;
}

struct command *start_command_new(const struct slot_request *request, const char *plugin,
                                  const GPtrArray *existing, GError **error)
{
    g_autoptr(Command) start = command_new(COMMAND_START_LOGICAL);
    start->slot = g_strdup(request->slot);
    for (char **option = request->options; option && *option; option++) {
        g_auto(GStrv) parts = g_strsplit(*option, "=", 2);
        command_add_option(start, parts[0], parts[1]);
    }
    const struct plugin *known = plugin_find(plugin);
    for (const char *const *best = known ? known->best_options : NULL; best && *best; best += 2)
        add_unless_given(start, best[0], best[1]);
    if (known == &plugin_pgoutput &&
        !complete_for_pgoutput(start, request->publications, existing, error))
        return NULL;
    return g_steal_pointer(&start);
}
