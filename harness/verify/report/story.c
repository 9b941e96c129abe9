#include "harness/verify/report/story.h"

#include "base/text.h"
#include "base/units.h"
#include "harness/verify/report/course.h"

#include <inttypes.h>

enum { TOLD_MAX = 14, TOLD_FAULTS_MAX = 24, TOLD_REPEATS_MAX = 2, DETAILS_MAX = 4 };

struct telling {
    const struct state *state;
    const struct violation *found;
    const struct fact *given_up; /* may be NULL */
    GArray *sentences;
};

static const struct sentence *sentence_at(const struct telling *telling, guint index)
{
    return &g_array_index(telling->sentences, struct sentence, index);
}

static bool is_turning_point(const struct telling *telling, guint index)
{
    return sentence_at(telling, index)->is_fault ||
           sentence_at(telling, index)->fact == telling->given_up;
}

/* Whether it tells of the commit or of a delivery of the first bad change. */
static bool is_about_first(const struct telling *telling, guint index)
{
    const struct bad_change *first = violation_bad(telling->found, 0);
    const struct fact *fact = sentence_at(telling, index)->fact;
    if (!first || first->token == NO_TOKEN)
        return false;
    if (fact->kind == FACT_COMMIT)
        return fact->lsn == state_change(telling->state, first->token)->commit_lsn;
    for (; index && fact > sentence_at(telling, index - 1)->fact; fact--) {
        if (fact->kind == FACT_DELIVERED && fact_has_token(fact, first->token))
            return true;
    }
    return false;
}

/* The lower, the more it matters to the story. */
static unsigned rank_sentence(const struct telling *telling, guint index)
{
    const struct fact *fact = sentence_at(telling, index)->fact;
    guint count = telling->sentences->len;
    if (is_turning_point(telling, index))
        return 0;
    if (is_about_first(telling, index))
        return 1;
    if (fact_is(fact, FACTS(STREAM) | FACTS(EXITED) | FACTS(ERROR) | FACTS(TIMED_OUT)))
        return 2;
    unsigned distance = count + index;
    for (guint i = index - MIN(index, TOLD_MAX); i < MIN(count, index + TOLD_MAX); i++) {
        if (is_turning_point(telling, i))
            distance = MIN(distance, i < index ? index - i : i - index);
    }
    return 2 + distance + (fact->kind == FACT_KEEPALIVE ? TOLD_MAX : 0);
}

/* A consumer that fails at one place goes through the same steps at every start. */
static bool is_told_enough(const struct telling *telling, guint index, GHashTable *seen)
{
    const struct sentence *sentence = sentence_at(telling, index);
    if (sentence->is_fault)
        g_hash_table_remove_all(seen);
    unsigned times = GPOINTER_TO_UINT(g_hash_table_lookup(seen, sentence->rest)) + 1;
    g_hash_table_insert(seen, sentence->rest, GUINT_TO_POINTER(times));
    return times > TOLD_REPEATS_MAX && !is_turning_point(telling, index);
}

/* Returns for each sentence whether it is told. */
static bool *choose_sentences(const struct telling *telling)
{
    guint count = telling->sentences->len;
    bool *is_told = g_new0(bool, count + 1);
    g_autofree unsigned *ranks = g_new0(unsigned, count + 1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++)
        ranks[i] = is_told_enough(telling, i, seen) ? UINT_MAX : rank_sentence(telling, i);
    for (unsigned told = 0; told < MIN(count, TOLD_FAULTS_MAX); told++) {
        guint best = count;
        for (guint i = 0; i < count; i++)
            best = !is_told[i] && (best == count || ranks[i] < ranks[best]) ? i : best;
        if ((told >= TOLD_MAX && ranks[best] > 0) || ranks[best] == UINT_MAX)
            break;
        is_told[best] = true;
    }
    return is_told;
}

static void append_course(GString *out, const struct telling *telling)
{
    g_autofree bool *is_told = choose_sentences(telling);
    bool has_gap = false;
    for (guint i = 0; i < telling->sentences->len; i++) {
        const struct sentence *sentence = sentence_at(telling, i);
        g_autofree char *text = g_strconcat(
            sentence->subject, sentence->rest,
            sentence->fact == telling->given_up ? " That gave up the missing change." : "", NULL);
        if (is_told[i])
            append_wrapped(g_string_append(out, has_gap ? "    ...\n" : ""),
                           sentence->is_fault ? "  ! " : "    ", "      ", text);
        has_gap = !is_told[i] && (has_gap || sentence->fact->kind != FACT_KEEPALIVE);
    }
}

static void append_change(GString *out, const struct state *state, unsigned token)
{
    const struct change *change = state_change(state, token);
    g_string_append(out, token_text(state->terms->nonce, token).text);
    if (types_include(EVENTS_CHANGE, change->op) && change->table)
        g_string_append_printf(out, ", %s on %s", event_type_name(change->op), change->table);
    if (change->xid)
        g_string_append_printf(out, ", transaction %u", change->xid);
    if (change->part->is_workload && state->terms->is_builtin)
        g_string_append_printf(out, ", part \"%s\"", change->part->name);
    else if (change->part->is_workload)
        g_string_append_printf(out, ", line %u of the workload", change->line);
    else if (change->flags & WAS_LEFT_OPEN)
        g_string_append(out, ", the one that stayed open");
    else if (change->flags & OLDER_THAN_SLOT)
        g_string_append(out, ", a row older than the slot");
    else
        g_string_append(out, change->part == state->sentinels
                                 ? ", a sentinel"
                                 : ", written during a hand-over or after a fault");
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

static void append_bad(GString *out, const struct telling *telling, const struct bad_change *bad)
{
    const struct state *state = telling->state;
    g_autoptr(GString) line = g_string_new(NULL);
    if (bad->row)
        append_row(line, history_fact(state->history, bad->row - 1));
    else
        append_change(line, state, bad->token);
    unsigned delivered = bad->expected ? state_change(state, bad->token)->delivered : 0;
    if (delivered)
        g_string_append_printf(line, ": %u time%s, not %u", delivered, plural(delivered),
                               bad->expected);
    if (telling->found->problem == ADVICE_ORDER)
        append_change(g_string_append(line, "\n      came after "), state, bad->after);
    g_string_append_printf(out, "    %s\n", line->str);
}

static void append_details(GString *out, const struct telling *telling)
{
    const struct violation *found = telling->found;
    if (!found->bad)
        return;
    enum problem problem = found->finding ? found->finding : found->problem;
    bool are_rows = violation_bad(found, 0)->row && !is_advice(problem);
    g_string_append_printf(out, "%s:\n", are_rows ? "Differences" : problems[problem].heading);
    for (guint i = 0; i < MIN(found->bad->len, DETAILS_MAX); i++)
        append_bad(out, telling, violation_bad(found, i));
    g_string_append(out, found->bad->len > DETAILS_MAX ? "    and more\n" : "");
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

/* We wrote it, so it is sound. */
static struct history *read_back(const struct result *result)
{
    g_autoptr(GError) error = NULL;
    struct history *history = history_parse("history", span_of_text(result->history), &error);
    g_assert_no_error(error);
    return history;
}

struct story *story_tell(const struct result *result, enum problem problem)
{
    g_autoptr(History) history = read_back(result);
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *judgement = checker_update(checker);
    const struct state *state = checker->state;
    const struct likely_cause cause =
        is_advice(problem) ? (struct likely_cause){ 0 } : judgement->cause;
    g_autoptr(GArray) sentences = course_tell(state);
    const struct telling telling = {
        state, is_advice(problem) ? &judgement->advice[problem] : &judgement->finding,
        cause.given_up ? history_fact(history, cause.given_up - 1) : NULL, sentences
    };
    g_assert(telling.found->problem == problem);
    struct violation finding = *telling.found;
    finding.problem = finding.finding;
    g_autofree char *broken = finding.problem ? summarise(state, &finding) : NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%sWhat happened:\n", broken ? broken : "", broken ? "\n" : "");
    append_course(text, &telling);
    append_details(text, &telling);
    const struct fact *output = state_last(state, FACT_LAST_OUTPUT);
    if (output && output->text &&
        (problem == FINDING_STALLED || finding.problem == FINDING_STALLED || state->crashes ||
         !state->counts[FACT_FAULT]))
        g_string_append(text, output->text);
    struct story story = { problem,
                           g_strdup(history->terms.title),
                           summarise(state, telling.found),
                           .cause = tell_cause(&cause, problem),
                           .cause_name = cause.name,
                           .transactions = state->transactions };
    story.text = g_string_free(g_string_append(text, story.cause), false);
    for (guint i = 0; i < state->last[FACT_FAULT]; i++)
        story.faults += history_fact(history, i)->kind == FACT_FAULT &&
                        !(history_fact(history, i)->flags & FLAG_OURS);
    return g_memdup2(&story, sizeof story);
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
    g_free(story->cause);
    g_free(story);
}

struct timeline *story_draw(const struct result *result, struct timeline *timeline)
{
    if (!timeline || !result->history)
        return timeline;
    g_autoptr(History) history = read_back(result);
    g_autoptr(Checker) checker = checker_new(history);
    checker_update(checker);
    course_draw(checker->state, timeline);
    return timeline;
}
