/* log: waits for a line in a server's log, or in the proxy's.
 *
 * The search starts at the scenario's first step. Asking for the same expression again asks for one
 * more line. */
#include "base/text.h"
#include "harness/verbs/verb.h"

static bool check_regex(const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(text, 0, 0, &cause);
    return regex || bad_input(error, "%s", cause->message);
}

static bool check_log_name(const char *text, GError **error)
{
    return check_choice("log", text, (const char *[]){ "publisher", "subscriber", "proxy", NULL },
                        error);
}

static const struct key keys[] = {
    { "log", SHAPE_TEXT, .check = check_regex },
    { "at", SHAPE_TEXT, .check = check_log_name },
    { "count", SHAPE_TEXT, .check = check_count },
    { 0 },
};

struct watch {
    const struct log_file *log;
    struct log_search search;
    uint64_t wanted;
};

static bool has_enough(void *context)
{
    struct watch *watch = context;
    return log_file_count(watch->log, &watch->search) >= watch->wanted;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    const char *at = node_get_text(step->map, "at");
    bool is_proxy = at && g_ascii_strcasecmp(at, "proxy") == 0;
    const char *name = is_proxy ? "proxy" : stage_server(stage, at)->name;
    /* A block scalar ends with a line break, which no line has. */
    g_autofree char *source = g_strndup(
        step->value->text, strlen(step->value->text) - g_str_has_suffix(step->value->text, "\n"));
    g_autoptr(GRegex) regex = g_regex_new(source, 0, 0, NULL);
    g_autofree char *key = g_strconcat(name, "/", source, NULL);
    struct watch watch = {
        .log = is_proxy ? stage->proxy_log : stage_server(stage, at)->log,
        .search.regex = regex,
        .wanted = GPOINTER_TO_SIZE(g_hash_table_lookup(stage->lines_claimed, key)) + 1,
    };
    const char *count = node_get_text(step->map, "count");
    if (count)
        parse_count(count, &watch.wanted);
    if (loop_poll(stage->loop, has_enough, &watch, step->deadline_us) &&
        (!count || watch.search.matches == watch.wanted)) {
        g_hash_table_replace(stage->lines_claimed, g_steal_pointer(&key),
                             GSIZE_TO_POINTER(watch.wanted));
        return true;
    }
    g_autofree char *expected =
        g_strdup_printf("%s%zu line%s in the %s's log that match%s /%s/, within %s",
                        count ? "exactly " : "", (size_t)watch.wanted, plural(watch.wanted), name,
                        watch.wanted == 1 ? "es" : "", source, WITHIN(step));
    g_autofree char *got =
        g_strdup_printf("%zu such line%s", watch.search.matches, plural(watch.search.matches));
    return mismatch(error, expected, got);
}

const struct verb verb_log = { keys, .run = run };
