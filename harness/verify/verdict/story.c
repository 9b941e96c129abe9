#include "harness/verify/verdict/story.h"

#include "base/text.h"
#include "harness/verify/verdict/causes.h"

enum { LINE_SIZE_MAX = 96, TOLD_ENTRIES_MAX = 14, TOLD_FAULTS_MAX = 24 };

void append_wrapped(GString *out, const char *first, const char *indent, const char *text)
{
    size_t line_start = out->len;
    g_string_append(out, first);
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++) {
        if (word != words && out->len - line_start + 1 + strlen(*word) > LINE_SIZE_MAX) {
            line_start = g_string_append_c(out, '\n')->len;
            g_string_append(out, indent);
        } else if (word != words) {
            g_string_append_c(out, ' ');
        }
        g_string_append(out, *word);
    }
    g_string_append_c(out, '\n');
}

/* The lower, the more it matters to the story. */
static unsigned rank_entry(const GArray *trace, guint index, const struct evidence *evidence)
{
    const struct entry *entry = trace_entry(trace, index);
    const struct change *culprit = evidence->culprit;
    if (entry->deed == DEED_FAULT || entry == evidence->giving_up)
        return 0;
    if (entry->deed == DEED_SENT && culprit && culprit->commit_lsn &&
        entry->lsn == culprit->commit_lsn)
        return 1;
    if (entry->deed == DEED_STREAM || entry->deed == DEED_CONSUMER)
        return 2;
    unsigned distance = trace->len + index;
    for (guint i = index - MIN(index, TOLD_ENTRIES_MAX);
         i < MIN(trace->len, index + TOLD_ENTRIES_MAX); i++) {
        const struct entry *other = trace_entry(trace, i);
        if (other->deed == DEED_FAULT || other == evidence->giving_up)
            distance = MIN(distance, i < index ? index - i : i - index);
    }
    return 2 + distance + (entry->deed == DEED_POKE ? TOLD_ENTRIES_MAX : 0);
}

/* Returns for each entry whether it is told. */
static bool *choose_entries(const GArray *trace, const struct evidence *evidence)
{
    bool *is_told = g_new0(bool, trace->len + 1);
    g_autofree unsigned *ranks = g_new(unsigned, trace->len + 1);
    for (guint i = 0; i < trace->len; i++)
        ranks[i] = rank_entry(trace, i, evidence);
    for (unsigned told = 0; told < MIN(trace->len, TOLD_FAULTS_MAX); told++) {
        guint best = trace->len;
        for (guint i = 0; i < trace->len; i++)
            best = !is_told[i] && (best == trace->len || ranks[i] < ranks[best]) ? i : best;
        if (told >= TOLD_ENTRIES_MAX && ranks[best] > 0)
            break;
        is_told[best] = true;
    }
    return is_told;
}

static void append_course(GString *out, const GArray *trace, const struct evidence *evidence)
{
    g_autofree bool *is_told = choose_entries(trace, evidence);
    bool has_gap = false;
    for (guint i = 0; i < trace->len; i++) {
        const struct entry *entry = trace_entry(trace, i);
        bool gives_up = entry == evidence->giving_up && evidence->finding == FINDING_LOST;
        g_autofree char *text =
            g_strconcat(entry->text, gives_up ? " That gave up the missing change." : "", NULL);
        if (is_told[i])
            append_wrapped(g_string_append(out, has_gap ? "    ...\n" : ""),
                           entry->deed == DEED_FAULT ? "  ! " : "    ", "      ", text);
        has_gap = !is_told[i] && (has_gap || entry->deed != DEED_POKE);
    }
}

void story_tell(struct scene *scene, enum finding_type finding, const struct change *culprit,
                const char *details)
{
    static const char *const headings[FINDING_COUNT] = {
        [FINDING_LOST] = "Missing",    [FINDING_DUPLICATED] = "Repeated",
        [FINDING_CORRUPT] = "Wrong",   [FINDING_STALLED] = "Not delivered",
        [FINDING_UNACKNOWLEDGED] = "",
    };
    const struct evidence evidence = evidence_gather(scene, finding, culprit);
    const struct cause cause = cause_find(&evidence);
    GString *story = g_string_new("What happened:\n");
    append_course(story, scene->trace, &evidence);
    if (*details) {
        g_string_append_printf(story, "%s:\n",
                               scene->sink->kind->compare ? "Differences" : headings[finding]);
        append_indented(story, "    ", details);
    }
    if (finding == FINDING_STALLED || scene->consumer->exits || !evidence.last_fault)
        consumer_append_output(scene->consumer, story);
    handout_hide_password(scene->handout, story);
    size_t cause_start = story->len;
    append_wrapped(story, "Likely cause: ", "    ", cause.cause);
    append_wrapped(story, "Fix: ", "    ", cause.fix);
    scene->result->cause = g_strdup(story->str + cause_start);
    scene->result->story = g_string_free(story, false);
}
