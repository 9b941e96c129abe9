#include "harness/verify/report/course.h"

#include "base/text.h"
#include "decoder/events/scalars.h"
#include "harness/system/processes/process.h"
#include "harness/verify/report/batch.h"

#include <inttypes.h>

/* Past this, only faults are told. */
enum { SENTENCES_MAX = 5000 };

/* What is kept from one fact to the next. */
struct teller {
    const struct state *state;
    GArray *sentences;
    uint64_t flush;
    struct batch delivered; /* in the last sentence, if that is about the sink */
    unsigned committed;     /* likewise, for a postgres sink */
    const char *file;       /* of the last step, or NULL */
    bool has_started;
    bool is_sentinel; /* the last token that was sent */
};

static char *tell_stream(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    if (fact->flags & FLAG_POLLED)
        return g_strdup("polled the slot.");
    return g_strdup_printf("started a stream at %s.",
                           fact->lsn ? lsn_text(fact->lsn).text : "the slot's position");
}

static char *tell_commit(struct teller *teller, const struct fact *fact)
{
    if (fact->op == EVENT_RAW)
        return NULL;
    GString *text = g_string_new(fact->xid ? "sent transaction" : "sent a transaction");
    if (fact->xid)
        g_string_append_printf(text, " %u", fact->xid);
    if (fact->part)
        g_string_append_printf(text, " of \"%s\"", fact->part);
    else if (teller->is_sentinel && fact->value)
        g_string_append(text, ", a sentinel");
    g_string_append_printf(text, ": %" PRId64 " change%s and its %s", fact->value,
                           plural((uint64_t)fact->value), event_type_name(fact->op));
    /* A poller need not ask for positions. */
    if (fact->end_lsn)
        g_string_append_printf(text, ", ending at %s", lsn_text(fact->end_lsn).text);
    return g_string_free(g_string_append_c(text, '.'), false);
}

static char *tell_abort(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    return g_strdup_printf("sent a %s in transaction %u.", event_type_name(fact->op), fact->xid);
}

static char *tell_keepalive(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    return fact->flags & FLAG_OURS
               ? g_strdup_printf("A keepalive at %s asked for a reply.", lsn_text(fact->lsn).text)
               : NULL;
}

static char *tell_ack(struct teller *teller, const struct fact *fact)
{
    bool is_new = fact->lsn && fact->lsn != teller->flush;
    teller->flush = fact->lsn;
    const char *verb = fact->flags & FLAG_POLLED ? "consumed the slot up to" : "acknowledged";
    return is_new ? g_strdup_printf("%s %s.", verb, lsn_text(fact->lsn).text) : NULL;
}

/* A run of deliveries has one sentence. */
static void retract_delivery(struct teller *teller)
{
    if (batch_size(&teller->delivered) || teller->committed)
        g_array_set_size(teller->sentences, teller->sentences->len - 1);
}

/* A postgres sink's commits are seen as they happen, and its rows only when they are read. */
static char *tell_sink_commit(struct teller *teller, const struct fact *fact)
{
    if (!(unsigned)fact->value || !teller->has_started)
        return NULL;
    retract_delivery(teller);
    teller->committed += (unsigned)fact->value;
    return g_strdup_printf("committed %u change%s.", teller->committed, plural(teller->committed));
}

static char *tell_delivery(struct teller *teller, const struct fact *fact)
{
    if (!fact->count || !teller->has_started || teller->state->counts[FACT_SINK_COMMIT])
        return NULL;
    retract_delivery(teller);
    for (unsigned i = 0; i < fact->count; i++)
        batch_add(&teller->delivered, state_change(teller->state, fact->token + i));
    g_autofree char *changes = batch_describe(&teller->delivered, "");
    return g_strdup_printf("got %s.", changes);
}

static char *tell_exit(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    g_autofree char *how = describe_wait_status((int)fact->value);
    return g_strconcat(how, ".", NULL);
}

static char *tell_error(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    return fact->name && fact->text ? g_strdup_printf("said: %s %s.", fact->name, fact->text)
                                    : NULL;
}

static char *tell_unsynced(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    return g_strdup_printf("lost what it had not synced, as in \"%s\".",
                           fact->name ? fact->name : "");
}

static char *tell_sink_set(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    const struct fault_kind *kind = fault_kind_find(fact->name, NULL);
    g_autofree char *delivery = fact->value == 1
                                    ? g_strdup("the next delivery")
                                    : g_strdup_printf("delivery %" PRId64 " from now", fact->value);
    if (kind->refusal.code)
        return g_strdup_printf(
            "told the sink to refuse %s, and all others for a while, with %s %s.", delivery,
            kind->refusal.code,
            kind->advice ? kind->refusal.message : "and the body of --sink-refusal");
    bool refuses = kind->traits & FAULT_REFUSES;
    if (fact->place != PLACE_HOLDING)
        return NULL;
    return g_strdup_printf("told the sink to %s %s%s.", refuses ? "fail" : "hold up", delivery,
                           refuses && (fact->flags & FLAG_PATIENT) ? ", and all others for a while"
                                                                   : "");
}

static char *tell_fault(struct teller *teller, const struct fact *fact)
{
    const char *sentence = fault_kind_find(fact->name, NULL)->sentence;
    if (!sentence)
        return NULL;
    if ((fact->flags & (FLAG_OURS | FLAG_MISSED_PLACE)) || fact->place == PLACE_HOLDING ||
        !fact->part)
        return g_strconcat(sentence, ".", NULL);
    if (places_include(PLACES_AT_FILE, fact->place))
        return g_strdup_printf(
            "%s, %s %" PRId64 " in \"%s\"%s%s.", sentence, place_names[fact->place], fact->value,
            fact->part, teller->file ? ", on the file " : "", teller->file ? teller->file : "");
    if (fact->place == PLACE_START)
        return g_strdup_printf("%s, before \"%s\".", sentence, fact->part);
    if (!places_include(PLACES_OF_MESSAGE, fact->place))
        return g_strconcat(
            sentence,
            fact->place == PLACE_ACK ? ", as that ACK left." : ", just after that delivery.", NULL);
    if (fact->op == EVENT_QUERY && !g_str_equal(fact->part, EXISTING_ROWS) &&
        !g_str_equal(fact->part, recovery_part.name))
        return g_strdup_printf("%s, after the result that held \"%s\".", sentence, fact->part);
    return g_strdup_printf("%s, %s %s %" PRId64 " of \"%s\".", sentence,
                           fact->place == PLACE_AFTER ? "after" : "inside",
                           fact->op == EVENT_RAW ? "message" : event_type_name(fact->op),
                           fact->value, fact->part);
}

static char *tell_probe(struct teller *teller G_GNUC_UNUSED, const struct fact *fact)
{
    return g_str_equal(fact->name, "shutdown") ? g_strdup("was told to shut down.") : NULL;
}

#define CONSUMER "The consumer "
#define SERVER "The server "
#define SINK "The sink "

static const struct {
    const char *subject;
    char *(*tell)(struct teller *teller, const struct fact *fact); /* NULL leaves it out */
    const char *rest;                                              /* if it is always the same */
    bool is_fault;
} forms[FACT_KIND_COUNT] = {
    [FACT_STREAM] = { CONSUMER, .tell = tell_stream },
    [FACT_COMMIT] = { SERVER, .tell = tell_commit },
    [FACT_ABORT] = { SERVER, .tell = tell_abort },
    [FACT_KEEPALIVE] = { "", .tell = tell_keepalive },
    [FACT_ACK] = { CONSUMER, .tell = tell_ack },
    [FACT_DELIVERED] = { SINK, .tell = tell_delivery },
    [FACT_SINK_COMMIT] = { SINK, .tell = tell_sink_commit },
    [FACT_EXITED] = { CONSUMER, .tell = tell_exit },
    [FACT_ERROR] = { SERVER, .tell = tell_error },
    [FACT_TIMED_OUT] = { SERVER, .rest = "ended the stream for wal_sender_timeout." },
    [FACT_UNSYNCED] = { CONSUMER, tell_unsynced, .is_fault = true },
    [FACT_SINK_SET] = { "walfault ", tell_sink_set, .is_fault = true },
    [FACT_FILE_LIMIT] = { SINK, NULL, "is a file, so writes to it failed with EFBIG.", true },
    [FACT_STDOUT_CLOSED] = { SINK, NULL, "closed the consumer's stdout.", true },
    [FACT_FAULT] = { "", tell_fault, .is_fault = true },
    [FACT_LEFT_OPEN] = { SERVER, NULL, "got a row in a transaction that stayed open.", true },
    [FACT_OPEN_COMMITTED] = { SERVER, NULL, "committed the open transaction.", true },
    [FACT_PROBE] = { SERVER, tell_probe, .is_fault = true },
};

static void sentence_clear(void *sentence)
{
    g_free(((struct sentence *)sentence)->rest);
}

GArray *course_tell(const struct state *state)
{
    struct teller teller = { state,
                             .sentences = g_array_new(false, false, sizeof(struct sentence)) };
    g_array_set_clear_func(teller.sentences, sentence_clear);
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        teller.file = fact->kind == FACT_STEP ? fact->name : teller.file;
        teller.has_started |= fact->kind == FACT_STARTED;
        if (fact->kind == FACT_SENT && fact->count)
            teller.is_sentinel = state_change(state, fact->token)->part == state->sentinels;
        struct sentence sentence = { fact, forms[fact->kind].subject, NULL,
                                     forms[fact->kind].is_fault };
        if (sentence.is_fault || teller.sentences->len < SENTENCES_MAX)
            sentence.rest = forms[fact->kind].tell ? forms[fact->kind].tell(&teller, fact)
                                                   : g_strdup(forms[fact->kind].rest);
        if (sentence.rest && !fact_is(fact, FACTS(DELIVERED) | FACTS(SINK_COMMIT))) {
            batch_clear(&teller.delivered);
            teller.committed = 0;
        }
        if (sentence.rest)
            g_array_append_val(teller.sentences, sentence);
    }
    batch_clear(&teller.delivered);
    return teller.sentences;
}
