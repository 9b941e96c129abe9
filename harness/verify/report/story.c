#include "harness/verify/report/story.h"

#include "base/text.h"
#include "base/units.h"
#include "harness/verify/report/excerpt.h"
#include "harness/verify/system/consumer_output.h"

#include <inttypes.h>

enum { DETAILS_MAX = 4 };

static void append_change(GString *out, const struct state *state, unsigned token)
{
    const struct change *change = state_change(state, token);
    if (types_include(EVENTS_CHANGE, change->op) && change->table)
        g_string_append_printf(out, "%s on %s", event_type_name(change->op), change->table);
    else
        g_string_append(out, "a change");
    if (change->xid)
        g_string_append_printf(out, " in transaction %u", change->xid);
    if (change->part->is_workload && state->terms->is_builtin)
        g_string_append_printf(out, " of \"%s\"", change->part->name);
    else if (change->part->is_workload)
        g_string_append_printf(out, ", from line %u of the workload", change->line);
    else if (change->flags & WAS_LEFT_OPEN)
        g_string_append(out, ", the one that stayed open");
    else if (change->flags & OLDER_THAN_SLOT)
        g_string_append(out, ", a row older than the slot");
    else
        g_string_append(out, change->part == state->sentinels
                                 ? ", a sentinel"
                                 : ", written after a fault or during a copy");
    g_string_append_printf(out, " (%s)", token_text(state->terms->nonce, token).text);
}

static void append_row(GString *out, const struct fact *row)
{
    if (row->kind == FACT_WRONG_FORM) {
        g_string_append_printf(out, "%s became %s", row->name ? row->name : "",
                               row->text ? row->text : "");
        return;
    }
    if (row->value && row->other)
        g_string_append_printf(out, "%" PRId64 " time%s in the sink, not %" PRId64, row->value,
                               plural((uint64_t)row->value), row->other);
    else
        g_string_append(out, row->value ? "only in the sink" : "only on the publisher");
    g_string_append_printf(out, ": %s %s", row->name ? row->name : "", row->text ? row->text : "");
}

static void append_bad(GString *out, const struct state *state, enum problem problem,
                       const struct bad_change *bad)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (bad->row)
        append_row(line, history_fact(state->history, bad->row - 1));
    else
        append_change(line, state, bad->token);
    unsigned delivered = bad->expected ? state_change(state, bad->token)->delivered : 0;
    if (delivered)
        g_string_append_printf(line, ": %u time%s, not %u", delivered, plural(delivered),
                               bad->expected);
    if (problem == ADVICE_ORDER)
        append_change(g_string_append(line, "\n      came after "), state, bad->after);
    g_string_append_printf(out, "    %s\n", line->str);
}

static void append_details(GString *out, const struct state *state, const struct violation *found,
                           enum length length)
{
    if (!found->bad)
        return;
    enum problem problem = found->finding ? found->finding : found->problem;
    bool are_rows = violation_bad(found, 0)->row && !is_advice(problem);
    /* A row that has changed takes two lines: one for the publisher, and one for the sink. */
    guint shown = MIN(found->bad->len, length == LENGTH_LONG ? DETAILS_MAX : are_rows ? 2 : 1);
    g_string_append(out, are_rows ? "Differences" : problems[problem].heading);
    if (shown < found->bad->len)
        g_string_append_printf(out, " (%u of %u)", shown, found->bad->len);
    g_string_append(out, ":\n");
    for (guint i = 0; i < shown; i++)
        append_bad(out, state, found->problem, violation_bad(found, i));
}

/* Of the saved lines, each after "  | ", takes the last that speaks of an error, or else the last.
 */
static void append_line_of_output(GString *out, const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    const char *last = NULL;
    const char *last_error = NULL;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "  | "))
            continue;
        last = g_strchug(*line + strlen("  | "));
        if (g_regex_match_simple(ERROR_WORDS, last, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            last_error = last;
    }
    if (last)
        append_wrapped(out, "The consumer printed: ", "    ", last_error ? last_error : last);
}

static void append_output(GString *out, const struct state *state, const struct violation *found,
                          enum length length)
{
    const struct fact *output = state_last(state, FACT_LAST_OUTPUT);
    bool has_stalled = found->problem == FINDING_STALLED || found->finding == FINDING_STALLED;
    if (!output || !output->text || !(has_stalled || state->crashes || !state->counts[FACT_FAULT]))
        return;
    if (length == LENGTH_LONG)
        g_string_append(out, output->text);
    else
        append_line_of_output(out, output->text);
}

static char *summarise(const struct state *state, const struct violation *found)
{
    unsigned count = found->bad ? found->bad->len : 0;
    if (state->terms->compares_rows && found->problem < FINDING_STALLED)
        return g_strdup_printf("%u row%s between the sink and the publisher.", count,
                               count == 1 ? " differs" : "s differ");
    if (count && violation_bad(found, 0)->is_stale && !is_advice(found->problem))
        return g_strdup_printf(
            "The sink still has %u token%s that later changes overwrote or deleted.", count,
            plural(count));
    g_autofree char *number = g_strdup_printf("%u", count);
    g_autofree char *size = g_strdup_printf("%" PRId64 " MB", found->amount >> 20);
    GString *text = g_string_new(problems[found->problem].summary);
    g_string_replace(text, "{count}", number, 0);
    g_string_replace(text, "{changes}", count == 1 ? "change" : "changes", 0);
    g_string_replace(text, "{duration}", duration_text(found->amount - found->amount % 100000).text,
                     0);
    g_string_replace(text, "{size}", size, 0);
    g_string_replace(text, "{after}",
                     state->counts[FACT_FAULT] ? " after the faults had ended" : "", 0);
    g_string_replace(text, "{when}",
                     state->counts[FACT_FAULT] ? "after a fault" : "without any fault", 0);
    return g_string_free(text, false);
}

static char *tell_cause(const struct likely_cause *cause, enum problem problem)
{
    GString *text = g_string_new(NULL);
    if (cause->name) {
        append_wrapped(text, "Likely cause: ", "    ", cause->text);
        if (cause->trigger)
            g_string_append_printf(text, "    It is the trigger %s.\n", cause->trigger);
        append_wrapped(text, "Fix: ", "    ", cause->fix);
    } else if (problem == FINDING_STALLED) {
        g_string_append(text, "If the consumer only waits longer than that, raise --patience.\n");
    }
    return g_string_free(text, false);
}

static char *tell_evidence(const struct state *state, const struct violation *found)
{
    GString *text = g_string_new(NULL);
    append_details(text, state, found, LENGTH_LONG);
    append_output(text, state, found, LENGTH_LONG);
    return g_string_free(text, false);
}

static char *tell(const struct state *state, const struct violation *found,
                  const struct likely_cause *cause, enum length length)
{
    GString *text = g_string_new(NULL);
    /* Some advice is a finding that no promise covers. */
    if (found->finding) {
        struct violation finding = *found;
        finding.problem = found->finding;
        g_autofree char *summary = summarise(state, &finding);
        append_wrapped(text, "", "    ", summary);
    }
    excerpt_append(text, state, found,
                   cause->given_up ? history_fact(state->history, cause->given_up - 1) : NULL,
                   length);
    append_details(text, state, found, length);
    append_output(text, state, found, length);
    return g_string_free(text, false);
}

struct story *story_tell(const struct result *result, enum problem problem)
{
    g_autoptr(History) history = result_read_history(result);
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *judgement = checker_update(checker);
    const struct state *state = checker->state;
    const struct likely_cause cause =
        is_advice(problem) ? (struct likely_cause){ 0 } : judgement->cause;
    const struct violation *found =
        is_advice(problem) ? &judgement->advice[problem] : &judgement->finding;
    g_assert(found->problem == problem);
    g_autofree char *events = tell(state, found, &cause, LENGTH_LONG);
    struct story story = { problem,
                           g_strdup(history->terms.title),
                           summarise(state, found),
                           .brief = tell(state, found, &cause, LENGTH_SHORT),
                           .evidence = tell_evidence(state, found),
                           .cause = tell_cause(&cause, problem),
                           .cause_name = cause.name,
                           .transactions = state->transactions };
    story.text = g_strconcat(events, story.cause, NULL);
    for (guint i = 0; i < state->last[FACT_FAULT]; i++)
        story.faults += history_fact(history, i)->kind == FACT_FAULT &&
                        !(history_fact(history, i)->flags & FLAG_OURS);
    return g_memdup2(&story, sizeof story);
}

char *story_headline(const struct story *story)
{
    const char *end = strstr(story->summary, ". ");
    return g_strndup(story->summary,
                     end ? (size_t)(end + 1 - story->summary) : strlen(story->summary));
}

void story_drop_cause(struct story *story)
{
    story->text[strlen(story->text) - strlen(story->cause)] = '\0';
    story->cause[0] = '\0';
    story->cause_name = NULL;
}

void story_free(struct story *story)
{
    g_free(story->title);
    g_free(story->summary);
    g_free(story->text);
    g_free(story->brief);
    g_free(story->evidence);
    g_free(story->cause);
    g_free(story);
}
