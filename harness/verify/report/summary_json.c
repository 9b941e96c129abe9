#include "harness/verify/report/summary.h"

#include "decoder/events/json_writer.h"

static void put_seconds(GString *out, int64_t duration_us)
{
    g_string_append_printf(json_put_key(out, "seconds"), "%.1f",
                           (double)duration_us / G_USEC_PER_SEC);
}

static void put_text_or_null(GString *out, const char *name, const char *text)
{
    if (text)
        json_put_text(out, name, text);
    else
        g_string_append(json_put_key(out, name), "null");
}

static void put_path(GString *out, const char *name, const char *stem, const char *ending)
{
    g_autofree char *path = stem ? g_strconcat(stem, ending, NULL) : NULL;
    put_text_or_null(out, name, path);
}

static void append_reported(GString *out, const struct reported *reported)
{
    const struct story *story = reported->story;
    json_put_text(g_string_append_c(out, '{'), "kind", problems[story->problem].name);
    put_path(out, "replay", reported->stem, REPLAY_ENDING);
    put_path(out, "history", reported->stem, HISTORY_ENDING);
    put_path(out, "log", reported->stem, LOG_ENDING);
    json_put_text(out, is_advice(story->problem) ? "text" : "summary", story->summary);
    json_put_text(out, "trial", story->title);
    json_put_text(out, "story", story->text);
    if (!is_advice(story->problem)) {
        put_text_or_null(out, "cause", story->cause_name);
        put_text_or_null(out, "without", reported->without);
        put_seconds(out, reported->found_us);
        json_put_count(out, "found_in", reported->found_in);
        json_put_count(out, "transactions", story->transactions);
        json_put_count(out, "faults", story->faults);
        json_put_count(out, "reproduced", reported->reproduced);
        json_put_count(out, "reruns", reported->reruns);
    }
    g_string_append_c(out, '}');
}

static void put_list(GString *out, const char *name, const GPtrArray *list)
{
    g_string_append_c(json_put_key(out, name), '[');
    for (guint i = 0; i < list->len; i++)
        append_reported(json_next(out), list->pdata[i]);
    g_string_append_c(out, ']');
}

char *summary_as_json(const struct verification *verification)
{
    enum status status = verification_status(verification);
    GString *out = g_string_new("{");
    json_put_text(out, "verdict",
                  status == STATUS_PASSED   ? "pass"
                  : status == STATUS_FAILED ? "fail"
                                            : "inconclusive");
    json_put_count(out, "trials", verification->trials);
    put_seconds(out, verification->duration_us);
    json_put_count(out, "faults", verification->faults);
    json_put_count(out, "duplicates", verification->duplicates);
    json_put_boolean(out, "walk_finished", verification->walk_finished);
    json_put_text(out, "shard", verification->settings->shard_text);
    json_put_count(out, "planned", verification->planned);
    json_put_count(out, "not_run", verification->not_run);
    put_list(out, "findings", verification->findings);
    put_list(out, "advice", verification->advice);
    json_put_text(out, "coverage", verification->coverage->str);
    put_text_or_null(out, "error", verification->error ? verification->error->message : NULL);
    return g_string_free(g_string_append(out, "}\n"), false);
}
