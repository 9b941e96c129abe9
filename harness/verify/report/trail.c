#include "harness/verify/report/trail.h"

#include "base/text.h"

/* A consumer that keeps failing goes through the same events at every start. */
enum { MARKS_OF_A_KIND_MAX = 2 };

enum role { ROLE_NONE, ROLE_BAD, ROLE_FOLLOWED };

struct trail {
    const struct state *state;
    const struct violation *found;
    struct guilt guilt;
    guint8 *roles;              /* by token */
    const struct change *first; /* NULL if there is nothing to follow */
    unsigned bad;
    unsigned followed;
    guint last_written; /* one more than the number of the last such fact with a followed token */
    guint last_sent;

    unsigned marks[FACT_KIND_COUNT];
    unsigned arrivals;
    const struct fact *sending; /* of a followed token, if its transaction has not ended */
    GString *remark;
    GString *sentence;
};

static unsigned count_followed(const struct trail *trail, const struct fact *fact)
{
    unsigned count = 0;
    for (unsigned i = 0; i < fact->count; i++)
        count += trail->roles[fact->token + i] == ROLE_FOLLOWED;
    return count;
}

static bool is_beside(const struct change *first, const struct change *change)
{
    return change->xid == first->xid && change->commit_rank == first->commit_rank &&
           change->part == first->part;
}

static void assign_roles(struct trail *trail)
{
    const struct bad_change *bad = NULL;
    for (guint i = 0; (bad = violation_bad(trail->found, i)) && bad->token != NO_TOKEN; i++) {
        const struct change *change = state_change(trail->state, bad->token);
        if (trail->roles[bad->token])
            continue;
        trail->first = trail->first ? trail->first : change;
        trail->roles[bad->token] = is_beside(trail->first, change) ? ROLE_FOLLOWED : ROLE_BAD;
        trail->bad++;
        trail->followed += trail->roles[bad->token] == ROLE_FOLLOWED;
    }
}

struct trail *trail_new(const struct state *state, const struct violation *found, const char *cause)
{
    struct trail *trail = g_new(struct trail, 1);
    *trail = (struct trail){ state,
                             found,
                             guilt_find(state, found, cause),
                             g_new0(guint8, state->changes->len + 1),
                             .remark = g_string_new(NULL),
                             .sentence = g_string_new(NULL) };
    assign_roles(trail);
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact_is(fact, FACTS(WRITTEN) | FACTS(SENT)) && count_followed(trail, fact))
            *(fact->kind == FACT_SENT ? &trail->last_sent : &trail->last_written) = i + 1;
    }
    return trail;
}

void trail_free(struct trail *trail)
{
    g_free(trail->roles);
    g_string_free(trail->remark, true);
    g_string_free(trail->sentence, true);
    g_free(trail);
}

static bool is_about_missing(const struct trail *trail)
{
    enum problem problem = underlying_problem(trail->found);
    return trail->first && (problem == FINDING_LOST || problem == FINDING_STALLED) &&
           !violation_bad(trail->found, 0)->is_stale;
}

bool trail_is_missing(const struct trail *trail, unsigned token)
{
    return trail->roles[token] && is_about_missing(trail);
}

/* A token that stands in several changes, or in a row with other values, does not say which change
 * went wrong. */
static const char *noun_of(const struct trail *trail)
{
    const struct bad_change *bad = violation_bad(trail->found, 0);
    enum problem problem = underlying_problem(trail->found);
    if (bad->is_stale || trail->first->later_changes ||
        (trail->first->delivered && problem != FINDING_DUPLICATED &&
         (bad->row || is_about_missing(trail))))
        return "affected row";
    return is_about_missing(trail)         ? "missing change"
           : problem == FINDING_DUPLICATED ? "repeated change"
           : problem == ADVICE_ORDER       ? "late change"
                                           : "wrong change";
}

/* Fills in {changes} for `count` of them. */
static const char *phrase(struct trail *trail, const char *form, unsigned count)
{
    g_autoptr(GString) changes = g_string_new(NULL);
    /* The first mark says which of all are followed, and later ones speak of those. */
    bool are_chosen = trail->followed < trail->bad && trail->marks[FACT_WRITTEN];
    unsigned all = are_chosen ? trail->followed : trail->bad;
    if (count < all)
        g_string_printf(changes, "%u of ", count);
    if (all > 1)
        g_string_append_printf(changes, "%s %u ", are_chosen ? "these" : "the", all);
    else
        g_string_append(changes, are_chosen ? "this " : "the ");
    g_string_append_printf(changes, "%s%s", noun_of(trail), plural(all));
    g_string_replace(g_string_assign(trail->remark, form), "{changes}", changes->str, 0);
    return trail->remark->str;
}

static struct mark mark_of(struct trail *trail, const char *sentence, const char *form,
                           unsigned count)
{
    return (struct mark){ count ? phrase(trail, form, count) : NULL, count ? sentence : NULL,
                          false };
}

static struct mark mark_written(struct trail *trail)
{
    const struct change *first = trail->first;
    if (first->flags & OLDER_THAN_SLOT)
        g_string_assign(trail->sentence, "walfault filled the tables before the slot was made.");
    else if (first->xid)
        g_string_printf(trail->sentence, "walfault ran transaction %u on the publisher.",
                        first->xid);
    else
        g_string_assign(trail->sentence, "walfault ran SQL on the publisher.");
    return mark_of(trail, trail->sentence->str, "This wrote {changes}.", trail->followed);
}

static struct mark mark_end(struct trail *trail, const struct fact *fact)
{
    const struct change *first = trail->first;
    const struct fact *sending = trail->sending;
    if (fact->kind == FACT_ABORT) {
        bool is_ours = first->state == TXN_ABORTED && fact->xid == first->xid &&
                       (!fact->subxid || fact->subxid == first->subxid);
        return mark_of(trail, NULL, "This rolled back {changes}.", is_ours ? trail->followed : 0);
    }
    /* Not every plugin names the transaction in every message. */
    if (!sending || (fact->xid && sending->xid && fact->xid != sending->xid))
        return (struct mark){ 0 };
    trail->sending = NULL;
    bool is_again = trail->marks[FACT_COMMIT] && !first->later_changes;
    return mark_of(
        trail, "The server sent a transaction.",
        is_again ? "It holds {changes} again." : "It holds {changes}.",
        first->state == TXN_ABORTED && (sending->flags & FLAG_STREAMED) ? 0 : trail->followed);
}

static struct mark mark_sent(struct trail *trail, const struct fact *fact)
{
    bool is_first = !trail->sending && count_followed(trail, fact);
    trail->sending = is_first ? fact : trail->sending;
    return mark_of(trail, "The server began to stream a transaction that was still open.",
                   "It holds {changes}.",
                   is_first && (fact->flags & FLAG_STREAMED) ? trail->followed : 0);
}

static struct mark mark_position(struct trail *trail, const struct fact *fact, guint number)
{
    guint given_up = trail->guilt.given_up;
    if (number + 1 == given_up)
        return mark_of(trail, "The consumer reported a position.",
                       "After this, the server would no longer send {changes}.", trail->followed);
    bool is_restart = fact->kind == FACT_STREAM && given_up && !trail->marks[FACT_STREAM] &&
                      number >= MAX(given_up, trail->last_sent);
    return mark_of(trail, NULL, "This stream did not bring {changes}.",
                   is_restart && !(fact->flags & FLAG_POLLED) ? trail->followed : 0);
}

/* Events that show only in facts about tokens. */
static const struct {
    const char *sentence;
    const char *remark;
} token_events[FACT_KIND_COUNT] = {
    [FACT_COPIED] = { "The consumer read rows with a query.", "They include {changes}." },
    [FACT_SPOOL] = { "walfault searched the consumer's own files and tables.",
                     "It found {changes} there." },
    [FACT_REMOVED] = { "Some of what the sink had got was gone.", "That includes {changes}." },
    [FACT_DISCARDED] = { "The sink took a delivery for a repeat, by its key.",
                         "It held {changes}." },
};

static struct mark mark_fact(struct trail *trail, const struct fact *fact, guint number)
{
    if (fact->kind == FACT_STREAM)
        trail->sending = NULL;
    if (number + 1 == trail->last_written)
        return mark_written(trail);
    if (fact_is(fact, FACTS(COMMIT) | FACTS(ABORT)))
        return mark_end(trail, fact);
    if (fact->kind == FACT_FAULT)
        return mark_of(trail, NULL, trail->guilt.reason, number + 1 == trail->guilt.fact);
    if (fact->kind == FACT_SENT)
        return mark_sent(trail, fact);
    if (fact_is(fact, FACTS(ACK) | FACTS(STREAM)))
        return mark_position(trail, fact, number);
    bool is_told = token_events[fact->kind].remark && (fact->kind != FACT_SPOOL || fact->value) &&
                   (!trail->marks[fact->kind] || number + 1 == trail->guilt.fact);
    return mark_of(trail, token_events[fact->kind].sentence, token_events[fact->kind].remark,
                   is_told ? count_followed(trail, fact) : 0);
}

/* What keeps happening shows why a consumer gets no further. */
static struct mark mark_setback(struct trail *trail, const struct fact *fact)
{
    const struct state *state = trail->state;
    bool is_exit = fact->kind == FACT_EXITED;
    unsigned times = is_exit ? state->crashes : state->counts[fact->kind];
    if (underlying_problem(trail->found) != FINDING_STALLED || trail->marks[fact->kind] ||
        (is_exit && !fact->value && state->terms->is_batch))
        return (struct mark){ 0 };
    const char *noun = is_exit ? "exit" : fact->kind == FACT_ERROR ? "error" : "timeout";
    if (times > 1)
        g_string_printf(trail->remark, "This was the first of %u %ss.", times, noun);
    else
        g_string_printf(trail->remark, "This was the only %s.", noun);
    return (struct mark){ .remark = trail->remark->str };
}

struct mark trail_take_fact(struct trail *trail, guint number)
{
    const struct fact *fact = history_fact(trail->state->history, number);
    struct mark mark = { 0 };
    if (fact_is(fact, FACTS(EXITED) | FACTS(ERROR) | FACTS(TIMED_OUT)))
        mark = mark_setback(trail, fact);
    else if (trail->first)
        mark = mark_fact(trail, fact, number);
    if (!mark.remark)
        return mark;
    mark.is_guilty = number + 1 == trail->guilt.fact;
    if (mark.is_guilty)
        mark.remark = phrase(trail, trail->guilt.reason,
                             fact->count ? count_followed(trail, fact) : trail->followed);
    return trail->marks[fact->kind]++ < MARKS_OF_A_KIND_MAX || mark.is_guilty ? mark
                                                                              : (struct mark){ 0 };
}

enum arrival trail_judge_arrival(const struct trail *trail, guint number, unsigned token)
{
    if (trail->roles[token] == ROLE_FOLLOWED)
        return number + 1 == trail->guilt.fact ? ARRIVAL_GUILTY : ARRIVAL_FOLLOWED;
    return is_about_missing(trail) && !trail->roles[token] && trail->marks[FACT_COMMIT]
               ? ARRIVAL_OTHER
               : ARRIVAL_PLAIN;
}

struct mark trail_take_arrivals(struct trail *trail, enum arrival arrival, unsigned count)
{
    if (arrival == ARRIVAL_GUILTY && trail->guilt.reason) {
        const char *reason = g_steal_pointer(&trail->guilt.reason);
        return (struct mark){ phrase(trail, reason, count), .is_guilty = true };
    }
    bool is_told = arrival >= ARRIVAL_FOLLOWED && trail->arrivals++ < MARKS_OF_A_KIND_MAX;
    return mark_of(trail, NULL, "This delivery holds {changes}.", is_told ? count : 0);
}

const char *trail_conclude(struct trail *trail)
{
    bool went_further = trail->arrivals || trail->marks[FACT_DISCARDED] || trail->marks[FACT_SPOOL];
    if (!is_about_missing(trail) || went_further || trail->first->most_delivered)
        return NULL;
    bool has_got = trail->first->sent || (trail->first->flags & WAS_COPIED);
    return phrase(trail,
                  has_got ? "walfault last saw {changes} on the way to the consumer."
                          : "The server never sent {changes} to the consumer.",
                  trail->followed);
}
