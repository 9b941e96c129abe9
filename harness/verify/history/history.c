#include "harness/verify/history/history.h"

static const char *own(struct history *history, const char *text)
{
    return text ? g_string_chunk_insert_const(history->texts, text) : NULL;
}

struct history *history_new(struct terms terms)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){ .terms = terms,
                                 .facts = g_array_new(false, false, sizeof(struct fact)),
                                 .texts = g_string_chunk_new(4096) };
    history->terms.title = own(history, terms.title);
    history->terms.nonce = own(history, terms.nonce);
    history->terms.sink = own(history, terms.sink);
    history->terms.postgres = own(history, terms.postgres);
    return history;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    g_array_unref(history->facts);
    g_string_chunk_free(history->texts);
    g_free(history);
}

static bool are_alike(const struct fact *a, const struct fact *b)
{
    return a->kind == b->kind && a->flags == b->flags && a->part == b->part && a->name == b->name &&
           a->text == b->text && a->xid == b->xid && a->subxid == b->subxid && a->op == b->op &&
           a->other == b->other;
}

/* Inserts join if each has one token, or each has none, and their rows are not followed. */
static bool joins(const struct fact *last, const struct fact *next)
{
    bool follows = last->count && next->count && next->token == last->token + last->count;
    if (next->kind != FACT_SENT)
        return follows && last->value == next->value && !fact_is(next, FACTS(ROW) | FACTS(SPOOL));
    return next->op == EVENT_INSERT && !next->other &&
           (follows ? last->value == last->count && next->value == 1
                    : !last->count && !next->count);
}

void history_add(struct history *history, struct fact fact)
{
    const uint64_t may_flood =
        FACTS(ACK) | FACTS(KEEPALIVE) | FACTS(CONNECTED) | FACTS(COMMAND) | FACTS(ERROR);
    GArray *facts = history->facts;
    struct fact *last = facts->len ? &g_array_index(facts, struct fact, facts->len - 1) : NULL;
    g_assert(!last || fact.at_us >= last->at_us);
    fact.part = own(history, fact.part);
    fact.name = own(history, fact.name);
    fact.text = own(history, fact.text);
    bool is_alike = last && are_alike(last, &fact);
    if (is_alike && fact_is(&fact, may_flood) && fact.lsn == last->lsn)
        return;
    if (is_alike && facts->len > history->read && joins(last, &fact)) {
        last->at_us = fact.at_us;
        last->end_lsn = fact.lsn;
        last->count += fact.count;
        last->value += fact.kind == FACT_SENT;
    } else if (facts->len == FACTS_MAX) {
        history->is_full = true;
    } else {
        g_array_append_val(facts, fact);
    }
}

guint history_seal(struct history *history)
{
    return history->read = history->facts->len;
}
