/* log: waits for a line in a server's log, in the proxy's, or in a consumer's output.
 *
 * The search starts at the scenario's first step, or at a labelled one. Asking for the same
 * expression from the same start again asks for one more line. */
#include "base/text.h"
#include "harness/scenario/stage/logs.h"
#include "harness/verbs/support/nearest_line.h"
#include "harness/verbs/verb.h"
#include "harness/yaml/references.h"

static const struct key keys[] = {
    { "log", SHAPE_TEXT, check_regex,
      .about = "Waits for a line that matches this regular expression, or for one more." },
    { "at", SHAPE_TEXT, .traits = KEY_NAMES_LOG,
      .about = "A server, a consumer or \"proxy\". By default, the publisher." },
    SINCE_KEY,
    { "count", SHAPE_TEXT, check_count, .about = "Exactly this many lines match so far." },
    { "save", SHAPE_TEXT, check_variable_name,
      .about = "Keeps the first group of the last match as ${NAME}." },
    { 0 },
};

static bool check(const struct step *step, GError **error)
{
    g_autoptr(GRegex) regex = compile_regex(step->value->text, NULL);
    return !node_get(step->map, "save") || !regex || g_regex_get_capture_count(regex) > 0 ||
           bad_input(error, "\"save:\" keeps what the first (group) matches, but there is none");
}

struct watch {
    const struct log_file *log;
    const char *since; /* a label, or NULL */
    off_t start;
    struct log_search search;
    uint64_t wanted;
    struct program *writer; /* NULL unless it is a consumer */
};

static bool is_decided(void *context)
{
    struct watch *watch = context;
    bool is_complete = watch->writer && program_has_ended(watch->writer);
    return log_file_count(watch->log, &watch->search) >= watch->wanted || is_complete;
}

/* Returns the log's name. */
static const char *find_log(const struct stage *stage, const char *at, struct watch *watch)
{
    if (at && g_ascii_strcasecmp(at, "proxy") == 0) {
        watch->log = stage->proxy_log;
        return "proxy";
    }
    if (at && (watch->writer = stage_consumer(stage, at))) {
        watch->log = watch->writer->output;
        return watch->writer->name;
    }
    const struct server *server = stage_server(stage, at);
    watch->log = server ? server->log : NULL;
    return server ? server->name : at;
}

static size_t count_lines(const struct log_file *log, off_t offset, const GRegex *regex)
{
    return log_file_count(log, &(struct log_search){ .regex = regex, .offset = offset });
}

/* The usual reasons for no match: the line came earlier, is in another log, or has other words. */
static void append_hints(GString *out, const struct stage *stage, const struct watch *watch)
{
    enum { SHOWN_LINE_SIZE_MAX = 500 };
    const GRegex *regex = watch->search.regex;
    if (watch->since && count_lines(watch->log, 0, regex))
        g_string_append_printf(out, "\nthere is one before \"%s\"", watch->since);
    g_autoptr(GArray) logs = stage_logs(stage);
    for (guint i = 0; i < logs->len; i++) {
        const struct named_log *other = &g_array_index(logs, struct named_log, i);
        if (other->file != watch->log &&
            count_lines(other->file, stage_log_offset(stage, other->file, watch->since), regex))
            g_string_append_printf(out, "\nthere is one with \"at: %s\"", other->name);
    }
    g_autofree char *nearest = nearest_line(watch->log, watch->start, g_regex_get_pattern(regex));
    if (nearest)
        append_shortened(g_string_append(out, "\nthe nearest line is\n"), nearest,
                         SHOWN_LINE_SIZE_MAX);
}

static bool report_count(const struct stage *stage, const struct watch *watch,
                         const struct step *step, const char *name, GError **error)
{
    g_autofree char *since =
        watch->since ? g_strdup_printf(" since \"%s\"", watch->since) : g_strdup("");
    g_autofree char *expected =
        g_strdup_printf("%s%zu line%s in the %s's log%s that match%s /%s/, within %s",
                        node_get(step->map, "count") ? "exactly " : "", (size_t)watch->wanted,
                        plural(watch->wanted), name, since, watch->wanted == 1 ? "es" : "",
                        g_regex_get_pattern(watch->search.regex), WITHIN(step));
    size_t matches = watch->search.matches;
    g_autoptr(GString) got = g_string_new(NULL);
    g_string_printf(got, "%zu such line%s", matches, plural(matches));
    if (matches)
        g_string_append_printf(got, ", the last being\n%s", watch->search.last_match->str);
    else
        append_hints(got, stage, watch);
    return mismatch(error, expected, got->str);
}

static bool save_group(struct stage *stage, const char *name, const struct log_search *search,
                       GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!search->matches || !g_regex_match(search->regex, search->last_match->str, 0, &match))
        return mismatch(error, "a line to save from", "none");
    char *group = g_match_info_fetch(match, 1);
    g_hash_table_replace(stage->saved, g_strdup(name), group ? group : g_strdup(""));
    return true;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    g_autoptr(GRegex) regex = compile_regex(step->value->text, NULL);
    g_autoptr(GString) last_match = g_string_new(NULL);
    struct watch watch = { .search = { .regex = regex, .last_match = last_match } };
    const char *name = find_log(stage, node_get_text(step->map, "at"), &watch);
    if (!watch.log)
        return bad_input(error, "no earlier step has run \"%s\"", name);
    watch.since = node_get_text(step->map, "since");
    watch.start = watch.search.offset = stage_log_offset(stage, watch.log, watch.since);
    g_autofree char *key =
        g_strdup_printf("%s/%lld/%s", watch.log->path, (long long)MAX(watch.start, watch.log->mark),
                        g_regex_get_pattern(regex));
    watch.wanted = GPOINTER_TO_SIZE(g_hash_table_lookup(stage->lines_claimed, key)) + 1;
    const char *count = node_get_text(step->map, "count");
    if (count)
        parse_count(count, &watch.wanted);

    loop_poll(stage->loop, is_decided, &watch, step->deadline_us);
    if (count ? watch.search.matches != watch.wanted : watch.search.matches < watch.wanted)
        return report_count(stage, &watch, step, name, error);
    g_hash_table_replace(stage->lines_claimed, g_steal_pointer(&key),
                         GSIZE_TO_POINTER(watch.wanted));
    const char *saved = node_get_text(step->map, "save");
    return !saved || save_group(stage, saved, &watch.search, error);
}

const struct verb verb_log = { keys, run, .check = check };
