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

static void append_charge(GString *out, const struct charge *charge)
{
    const struct result *result = charge->result;
    json_put_text(g_string_append_c(out, '{'), "kind", finding_names[result->marks.finding]);
    put_text_or_null(out, "replay", charge->replay);
    put_text_or_null(out, "summary", result->summary);
    put_text_or_null(out, "trial", charge->title);
    put_text_or_null(out, "story", result->story);
    put_seconds(out, charge->found_us);
    json_put_count(out, "transactions", result->marks.transactions);
    json_put_count(out, "faults", charge->faults);
    json_put_count(out, "reproduced", charge->reproduced);
    json_put_count(out, "reruns", charge->reruns);
    g_string_append_c(out, '}');
}

static void put_findings(GString *out, const GPtrArray *charges)
{
    g_string_append_c(json_put_key(out, "findings"), '[');
    for (guint i = 0; i < charges->len; i++)
        append_charge(json_next(out), charges->pdata[i]);
    g_string_append_c(out, ']');
}

static void put_advice(GString *out, const struct verification *verification)
{
    g_string_append_c(json_put_key(out, "advice"), '[');
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++) {
        if (!verification->advice[advice])
            continue;
        json_put_text(g_string_append_c(json_next(out), '{'), "kind", advice_names[advice]);
        json_put_text(out, "text", verification->advice[advice]);
        g_string_append_c(out, '}');
    }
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
    put_findings(out, verification->charges);
    put_advice(out, verification);
    json_put_text(out, "coverage", verification->coverage->str);
    put_text_or_null(out, "error", verification->error ? verification->error->message : NULL);
    return g_string_free(g_string_append(out, "}\n"), false);
}
