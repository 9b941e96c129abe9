#include "harness/verify/report/summary.h"

#include "decoder/events/json.h"

static double seconds(int64_t duration_us)
{
    return (double)duration_us / G_USEC_PER_SEC;
}

static void append_member(GString *out, const char *before, const char *name, const char *text)
{
    g_string_append_printf(out, "%s\"%s\":", before, name);
    if (text)
        json_append_string(out, span_of_text(text));
    else
        g_string_append(out, "null");
}

static void append_charge_json(GString *out, const struct charge *charge)
{
    const struct result *result = charge->result;
    append_member(out, "{", "kind", finding_names[result->marks.finding]);
    append_member(out, ",", "replay", charge->replay);
    append_member(out, ",", "summary", result->summary);
    append_member(out, ",", "trial", charge->title);
    append_member(out, ",", "story", result->story);
    g_string_append_printf(out,
                           ",\"seconds\":%.1f,\"transactions\":%u,\"faults\":%u,\"reproduced\":%u,"
                           "\"reruns\":%u}",
                           seconds(charge->found_us), result->marks.transactions, charge->faults,
                           charge->reproduced, charge->reruns);
}

char *summary_as_json(const struct verification *verification)
{
    enum status status = verification_status(verification);
    GString *out = g_string_new(NULL);
    append_member(out, "{", "verdict",
                  status == STATUS_PASSED   ? "pass"
                  : status == STATUS_FAILED ? "fail"
                                            : "inconclusive");
    g_string_append_printf(out,
                           ",\"trials\":%u,\"seconds\":%.1f,\"faults\":%u,\"duplicates\":%u,"
                           "\"walk_finished\":%s,\"findings\":[",
                           verification->trials, seconds(verification->duration_us),
                           verification->faults, verification->duplicates,
                           verification->walk_finished ? "true" : "false");
    for (guint i = 0; i < verification->charges->len; i++)
        append_charge_json(g_string_append(out, i ? "," : ""), verification->charges->pdata[i]);
    g_string_append(out, "],\"advice\":[");
    const char *before = "{";
    for (enum advice advice = 0; advice < ADVICE_COUNT; advice++) {
        if (!verification->advice[advice])
            continue;
        append_member(out, before, "kind", advice_names[advice]);
        append_member(out, ",", "text", verification->advice[advice]);
        g_string_append_c(out, '}');
        before = ",{";
    }
    append_member(out, "],", "coverage", verification->coverage->str);
    append_member(out, ",", "error", verification->error ? verification->error->message : NULL);
    return g_string_free(g_string_append(out, "}\n"), false);
}
