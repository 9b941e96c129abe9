#include "harness/verify/report/excerpt.h"

#include "base/text.h"
#include "harness/verify/report/course.h"

enum { SHORT_EVENTS_MAX = 6, LONG_EVENTS_MAX = 14, TURNING_POINTS_MAX = 24 };

/* The lower, the more an event matters. One of the context adds its distance from a key event. */
enum { RANK_TURNING_POINT, RANK_BAD_CHANGE, RANK_CONNECTION, RANK_CONTEXT };

struct entry {
    const struct sentence *sentence;
    unsigned rank;
    unsigned times; /* 0 if it is counted in an earlier entry */
    bool is_listed;
};

struct excerpt {
    const struct state *state;
    const struct fact *given_up;
    unsigned token; /* of the first bad change, or NO_TOKEN */
    struct entry *entries;
    guint count;
};

#define DELIVERIES (FACTS(DELIVERED) | FACTS(SINK_COMMIT))

static const struct fact *fact_at(const struct excerpt *excerpt, guint index)
{
    return excerpt->entries[index].sentence->fact;
}

/* A consumer that fails at one place goes through the same steps at every start. Deliveries that
 * read alike are of different changes, so they are kept apart. */
static void fold_repeats(const struct excerpt *excerpt)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < excerpt->count; i++) {
        struct entry *entry = &excerpt->entries[i];
        const struct sentence *sentence = entry->sentence;
        if (sentence->is_fault)
            g_hash_table_remove_all(firsts);
        struct entry *first = g_hash_table_lookup(firsts, sentence->rest);
        if (!first || sentence->fact == excerpt->given_up || fact_is(sentence->fact, DELIVERIES))
            first = entry;
        g_hash_table_insert(firsts, sentence->rest, first);
        first->times++;
    }
}

/* Whether it tells of the commit or of a delivery of the first bad change. */
static bool is_about_bad_change(const struct excerpt *excerpt, guint index)
{
    const struct fact *fact = fact_at(excerpt, index);
    if (excerpt->token == NO_TOKEN)
        return false;
    if (fact->kind == FACT_COMMIT)
        return fact->lsn == state_change(excerpt->state, excerpt->token)->commit_lsn;
    if (fact->kind == FACT_ABORT)
        return fact->xid == state_change(excerpt->state, excerpt->token)->xid;
    for (; index && fact > fact_at(excerpt, index - 1); fact--) {
        if (fact->kind == FACT_DELIVERED && fact_has_token(fact, excerpt->token))
            return true;
    }
    return false;
}

static unsigned rank_alone(const struct excerpt *excerpt, guint index)
{
    const struct entry *entry = &excerpt->entries[index];
    const struct fact *fact = entry->sentence->fact;
    if (entry->sentence->is_fault || fact == excerpt->given_up)
        return RANK_TURNING_POINT;
    if (is_about_bad_change(excerpt, index))
        return RANK_BAD_CHANGE;
    /* Every trial begins with a stream from the slot's position. */
    bool is_restart = fact->kind == FACT_STREAM && (index || fact->lsn || entry->times > 1);
    return is_restart || fact_is(fact, FACTS(EXITED) | FACTS(ERROR) | FACTS(TIMED_OUT))
               ? RANK_CONNECTION
               : RANK_CONTEXT;
}

/* Makes a key event of the last one of those kinds before `end`. */
static void raise_last(const struct excerpt *excerpt, uint64_t kinds, guint end)
{
    while (end && !fact_is(fact_at(excerpt, end - 1), kinds))
        end--;
    if (end)
        excerpt->entries[end - 1].rank = MIN(excerpt->entries[end - 1].rank, RANK_BAD_CHANGE);
}

static void rank_key_events(const struct excerpt *excerpt, enum problem problem)
{
    for (guint i = 0; i < excerpt->count; i++) {
        const struct fact *fact = fact_at(excerpt, i);
        excerpt->entries[i].rank = rank_alone(excerpt, i);
        /* Their sentences speak of "that ACK" and "that delivery". */
        if (fact->kind == FACT_FAULT && (fact->place == PLACE_ACK || fact->place == PLACE_DELIVERY))
            raise_last(excerpt, fact->place == PLACE_ACK ? FACTS(ACK) : DELIVERIES, i);
    }
    /* No one change is to blame for this. What matters is how far each side got. */
    if (problem == FINDING_UNACKNOWLEDGED) {
        raise_last(excerpt, FACTS(COMMIT), excerpt->count);
        raise_last(excerpt, DELIVERIES, excerpt->count);
        raise_last(excerpt, FACTS(ACK), excerpt->count);
    }
}

static void rank_context(const struct excerpt *excerpt)
{
    for (guint i = 0; i < excerpt->count; i++) {
        if (excerpt->entries[i].rank < RANK_CONTEXT)
            continue;
        unsigned distance = LONG_EVENTS_MAX;
        for (guint k = i - MIN(i, distance); k < MIN(excerpt->count, i + LONG_EVENTS_MAX); k++) {
            if (excerpt->entries[k].rank < RANK_CONNECTION)
                distance = MIN(distance, k < i ? i - k : k - i);
        }
        excerpt->entries[i].rank +=
            distance + (fact_at(excerpt, i)->kind == FACT_KEEPALIVE ? LONG_EVENTS_MAX : 0);
    }
}

static struct entry *best_unlisted(const struct excerpt *excerpt)
{
    struct entry *best = NULL;
    for (guint i = 0; i < excerpt->count; i++) {
        struct entry *entry = &excerpt->entries[i];
        if (entry->times && !entry->is_listed && (!best || entry->rank < best->rank))
            best = entry;
    }
    return best;
}

static void choose(const struct excerpt *excerpt, enum length length)
{
    unsigned wanted = length == LENGTH_SHORT ? SHORT_EVENTS_MAX : LONG_EVENTS_MAX;
    for (unsigned listed = 0; listed < TURNING_POINTS_MAX; listed++) {
        struct entry *best = best_unlisted(excerpt);
        if (!best || (listed >= wanted && best->rank > RANK_TURNING_POINT) ||
            (length == LENGTH_SHORT && best->rank >= RANK_CONTEXT))
            return;
        best->is_listed = true;
    }
}

static void append_entry(GString *out, const struct excerpt *excerpt, const struct entry *entry)
{
    const struct sentence *sentence = entry->sentence;
    g_autoptr(GString) text = g_string_new(sentence->subject);
    g_string_append(text, sentence->rest);
    if (sentence->fact == excerpt->given_up)
        g_string_append(text, " That covers the missing change.");
    if (entry->times > 1)
        g_string_append_printf(text, " (%u times)", entry->times);
    append_wrapped(out, sentence->is_fault ? "  ! " : "    ", "      ", text->str);
}

static void append_heading(GString *out, const struct excerpt *excerpt)
{
    bool has_event = false;
    bool has_fault = false;
    for (guint i = 0; i < excerpt->count; i++) {
        has_event |= excerpt->entries[i].is_listed;
        has_fault |= excerpt->entries[i].is_listed && excerpt->entries[i].sentence->is_fault;
    }
    if (has_event)
        g_string_append_printf(out, "What happened%s:\n",
                               has_fault                            ? " (! marks a fault)"
                               : excerpt->state->counts[FACT_FAULT] ? ""
                                                                    : ", without any fault");
}

void excerpt_append(GString *out, const struct state *state, const struct violation *found,
                    const struct fact *given_up, enum length length)
{
    g_autoptr(GArray) sentences = course_tell(state);
    g_autofree struct entry *entries = g_new0(struct entry, sentences->len);
    for (guint i = 0; i < sentences->len; i++)
        entries[i].sentence = &g_array_index(sentences, struct sentence, i);
    const struct bad_change *first = violation_bad(found, 0);
    const struct excerpt excerpt = { state, given_up, first ? first->token : NO_TOKEN, entries,
                                     sentences->len };
    fold_repeats(&excerpt);
    rank_key_events(&excerpt, found->problem);
    rank_context(&excerpt);
    choose(&excerpt, length);
    append_heading(out, &excerpt);
    bool has_gap = false;
    for (guint i = 0; i < excerpt.count; i++) {
        if (entries[i].is_listed) {
            g_string_append(out, has_gap && length == LENGTH_LONG ? "    ...\n" : "");
            append_entry(out, &excerpt, &entries[i]);
        }
        bool is_missed = entries[i].times && fact_at(&excerpt, i)->kind != FACT_KEEPALIVE;
        has_gap = !entries[i].is_listed && (has_gap || is_missed);
    }
}
