/* finding and diagnosis: wait for the proxies to report trouble, or claim that they have not.
 *
 * Findings are read from the proxy's log, where they stay in order. A diagnosis is asked for, since
 * each slot has only its present one. */
#include "base/text.h"
#include "harness/scenario/stage/logs.h"
#include "harness/verbs/verb.h"
#include "proxy/control/document.h"
#include "proxy/control/findings.h"

enum { SHOWN_REPORTS_MAX = 10 };

/* A step's claim, and how the reports so far compare with it. */
struct claim {
    struct stage *stage;
    const struct step *step;
    const char *slot; /* NULL for any */
    GRegex *says;     /* NULL for any text */
    bool is_none;
    uint64_t wanted;
    off_t offset; /* in the proxy's log */
    uint64_t matches;
    uint64_t seen;
    GString *shown;
};

static void claim_clear(struct claim *claim)
{
    g_clear_pointer(&claim->says, g_regex_unref);
    g_string_free(claim->shown, true);
}

typedef struct claim Claim;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

static bool claims_none(const struct step *step)
{
    return g_ascii_strcasecmp(step->value->text, "none") == 0;
}

static struct claim claim_of(struct stage *stage, const struct step *step)
{
    const char *says = node_get_text(step->map, "says");
    return (struct claim){ stage,
                           step,
                           node_get_text(step->map, "of"),
                           says ? compile_regex(says, NULL) : NULL,
                           claims_none(step),
                           .wanted = !claims_none(step),
                           .shown = g_string_new(NULL) };
}

/* `name` is a finding's kind or a diagnosis's cause, and `slot` may be NULL. */
static void weigh(struct claim *claim, const char *name, const char *slot, const char *text)
{
    bool matches = (claim->is_none || g_ascii_strcasecmp(claim->step->value->text, name) == 0) &&
                   (!claim->slot || g_strcmp0(claim->slot, slot) == 0) &&
                   (!claim->says || g_regex_match(claim->says, text, 0, NULL));
    claim->matches += matches;
    if (claim->seen++ < SHOWN_REPORTS_MAX)
        g_string_append_printf(claim->shown, "\n%s", text);
}

static void weigh_record(const char *line, void *claim)
{
    if (!g_str_has_prefix(line, FINDING_RECORD_START))
        return;
    g_autoptr(Document) record = document_parse(span_of_text(line), NULL);
    const char *kind = NULL;
    const char *slot = NULL;
    const char *text = NULL;
    if (!record || !document_get_string(record, "kind", &kind, NULL) ||
        !document_get_string(record, "slot", &slot, NULL) ||
        !document_get_string(record, "text", &text, NULL))
        return;
    g_autofree char *whole =
        g_strdup_printf("%s on slot \"%s\": %s", kind, slot ? slot : "?", text);
    weigh(claim, kind, slot, whole);
}

static bool has_enough_findings(void *context)
{
    struct claim *claim = context;
    claim->offset = log_file_visit(claim->stage->proxy_log, claim->offset, weigh_record, claim);
    return claim->matches >= claim->wanted;
}

static bool has_enough_diagnoses(void *context)
{
    struct claim *claim = context;
    claim->matches = claim->seen = 0;
    g_string_truncate(claim->shown, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < claim->stage->entrances->len; i++) {
        const struct entrance *entrance = claim->stage->entrances->pdata[i];
        g_autoptr(GPtrArray) diagnoses = witness_diagnoses(proxy_pool(entrance->proxy)->witness);
        for (guint j = 0; j < diagnoses->len; j++) {
            const struct diagnosis *diagnosis = diagnoses->pdata[j];
            diagnosis_append_text(g_string_truncate(text, 0), diagnosis);
            weigh(claim, cause_name(diagnosis->cause), diagnosis->slot, text->str);
        }
    }
    return claim->matches >= claim->wanted;
}

/* That nothing was reported proves nothing about a slot that never passed the proxy. */
static bool check_streamed(const struct claim *claim, GError **error)
{
    g_autofree char *slot = claim->slot ? g_regex_escape_string(claim->slot, -1) : g_strdup(".*");
    g_autofree char *note = g_strdup_printf("^conn \\d+: streaming slot \"%s\" from", slot);
    g_autoptr(GRegex) regex = compile_regex(note, NULL);
    if (log_file_count(claim->stage->proxy_log, &(struct log_search){ .regex = regex }))
        return true;
    return claim->slot
               ? no_verdict(error,
                            "the slot \"%s\" has not been streamed through the proxy, so nothing "
                            "is known of it",
                            claim->slot)
               : no_verdict(
                     error,
                     "no slot has been streamed through the proxy, so there is nothing to judge");
}

static char *describe_claim(const struct claim *claim, bool is_exact)
{
    const struct step *step = claim->step;
    const char *noun = step->verb->keys->name;
    GString *out = g_string_new(NULL);
    if (claim->is_none)
        g_string_printf(out, "no %s", noun);
    else
        g_string_printf(out, "%s%zu %s%s \"%s\"", is_exact ? "exactly " : "", (size_t)claim->wanted,
                        noun, plural(claim->wanted), step->value->text);
    if (claim->slot)
        g_string_append_printf(out, " of the slot \"%s\"", claim->slot);
    if (claim->says)
        g_string_append_printf(out, " with text that matches /%s/",
                               g_regex_get_pattern(claim->says));
    if (node_get(step->map, "since"))
        g_string_append_printf(out, " since \"%s\"", node_get_text(step->map, "since"));
    if (claim->wanted)
        g_string_append_printf(out, ", within %s", WITHIN(step));
    return g_string_free(out, false);
}

static bool await_claim(struct claim *claim, condition has_enough, GError **error)
{
    bool is_exact = claim->is_none || node_get(claim->step->map, "count");
    loop_poll(claim->stage->loop, has_enough, claim, claim->step->deadline_us);
    if (is_exact ? claim->matches == claim->wanted : claim->matches >= claim->wanted)
        return claim->wanted || check_streamed(claim, error);
    g_autofree char *expected = describe_claim(claim, is_exact);
    g_autofree char *got =
        claim->seen ? g_strdup_printf("%zu such, of %zu in all:%s", (size_t)claim->matches,
                                      (size_t)claim->seen, claim->shown->str)
                    : g_strdup("none at all");
    return mismatch(error, expected, got);
}

static bool run_finding(struct stage *stage, const struct step *step, GError **error)
{
    g_auto(Claim) claim = claim_of(stage, step);
    claim.offset = stage_log_offset(stage, stage->proxy_log, node_get_text(step->map, "since"));
    if (node_get(step->map, "count"))
        parse_count(node_get_text(step->map, "count"), &claim.wanted);
    return await_claim(&claim, has_enough_findings, error);
}

static bool run_diagnosis(struct stage *stage, const struct step *step, GError **error)
{
    g_auto(Claim) claim = claim_of(stage, step);
    return await_claim(&claim, has_enough_diagnoses, error);
}

static bool check_kind(const char *text, GError **error)
{
    static const char *const kinds[] = { "skipped", "early-ack", "repeated", "silence", "timeout",
                                         "idle",    "loop",      "shutdown", "none",    NULL };
    return check_choice("finding", text, kinds, error);
}

static bool check_cause(const char *text, GError **error)
{
    const char *causes[CAUSE_COUNT + 2] = { [CAUSE_COUNT] = "none" };
    for (enum root_cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = cause_name(cause);
    return check_choice("cause", text, causes, error);
}

static bool check_finding(const struct step *step, GError **error)
{
    return !claims_none(step) || !node_get(step->map, "count") ||
           bad_input(error, "\"none\" takes no \"count:\"");
}

#define OF_KEY                                                                                     \
    {                                                                                              \
        "of", SHAPE_TEXT, .about = "The slot. By default, any."                                    \
    }
#define SAYS_KEY                                                                                   \
    {                                                                                              \
        "says", SHAPE_TEXT, check_regex, .about = "A regular expression for its text."             \
    }

static const struct key finding_keys[] = {
    { "finding", SHAPE_TEXT, check_kind,
      .about = "Waits for an audit finding of this kind. With \"none\", there is none so far." },
    OF_KEY,
    SAYS_KEY,
    SINCE_KEY,
    { "count", SHAPE_TEXT, check_count, .about = "There are exactly this many so far." },
    { 0 },
};

static const struct key diagnosis_keys[] = {
    { "diagnosis", SHAPE_TEXT, check_cause,
      .about = "Waits for a diagnosis with this cause. With \"none\", there is none so far." },
    OF_KEY,
    SAYS_KEY,
    { 0 },
};

const struct verb verb_finding = { finding_keys, run_finding, check_finding, VERB_NEEDS_WITNESS };
const struct verb verb_diagnosis = { diagnosis_keys, run_diagnosis, .traits = VERB_NEEDS_WITNESS };
