#include "harness/verify/system/source/sent.h"

/* Later inserts of a transaction are not followed by row, so that they can be kept as one range. */
enum { FOLLOWED_INSERTS_MAX = 100 };

/* Names the table with its schema, unless that is public, as tables.h does. */
static char *table_of(const struct wal_event *event)
{
    const struct relation *first = event->table_count ? event->tables[0].relation : NULL;
    struct span schema = first ? first->schema : event->schema;
    struct span table = first ? first->table : event->table;
    if (!schema.size || !table.size || span_is(schema, "public"))
        return span_dup(table);
    return g_strdup_printf("%.*s.%.*s", SPAN_FORMAT(schema), SPAN_FORMAT(table));
}

/* A hash of the table and the key, or 0. Only pgoutput says which columns are the key. */
static int64_t row_of(const struct wal_event *event)
{
    const struct row *row = event->new.present   ? &event->new
                            : event->key.present ? &event->key
                                                 : &event->old;
    const struct relation *relation = event->payload.at ? NULL : event->relation;
    uint64_t hash = 0;
    for (size_t i = 0; relation && i < MIN(row->count, relation->column_count); i++) {
        struct span value = row->values[i].bytes;
        for (size_t j = 0; relation->columns[i].is_key && j <= value.size; j++)
            hash =
                (hash ^ (j < value.size ? value.at[j] : relation->oid)) * UINT64_C(0x100000001b3);
    }
    /* It is cut to as many bits as a number in JSON keeps exactly. */
    return (int64_t)(hash % (UINT64_C(1) << 52));
}

static unsigned flags_of(const struct sent *sent, const struct wal_event *event)
{
    bool shares_lsn = event->type == EVENT_INSERT && event->lsn && event->lsn == sent->insert_lsn &&
                      sent->changes;
    unsigned flags = (shares_lsn ? FLAG_SHARES_LSN : 0) | (event->in_block ? FLAG_STREAMED : 0);
    for (size_t i = 0; i < event->new.count; i++)
        flags |= event->new.values[i].kind == VALUE_UNCHANGED ? FLAG_UNCHANGED : 0;
    return flags;
}

/* Returns whether it holds a token. */
static bool record_message(struct recorder *recorder, struct fact fact, struct span message)
{
    for (unsigned token = 0; recorder_find_token(recorder, &message, &token); fact.value = 0) {
        fact.token = token;
        fact.count = 1;
        record_fact(recorder, fact);
    }
    bool bounds_transaction = types_include(EVENTS_OPENING | EVENTS_CLOSING, fact.op) ||
                              types_include(EVENTS_SETTLING | EVENTS_UNDOING, fact.op);
    if (!fact.count && !bounds_transaction && fact.op != EVENT_RELATION)
        record_fact(recorder, fact);
    return fact.count;
}

static void record_commit(struct recorder *recorder, struct sent *sent,
                          const struct wal_event *event, const char *part)
{
    /* Not every plugin says where the commit record starts, or even where it ends. */
    uint64_t end = event->end_lsn ? event->end_lsn : event->lsn;
    sent->commit_lsn = event->commit_lsn    ? event->commit_lsn
                       : event->prepare_lsn ? event->prepare_lsn
                                            : MAX(end, 1) - 1;
    RECORD(recorder, FACT_COMMIT, .part = part, .op = event->type, .xid = event->xid,
           .lsn = sent->commit_lsn, .end_lsn = end, .value = sent->changes);
    sent->changes = 0;
}

void record_sent(struct recorder *recorder, struct sent *sent, const struct wal_event *event,
                 struct span message, const char *part)
{
    g_autofree char *table = table_of(event);
    bool is_followed = event->type != EVENT_INSERT || sent->changes < FOLLOWED_INSERTS_MAX;
    const struct fact fact = {
        .kind = FACT_SENT,
        .flags = flags_of(sent, event),
        .part = part,
        .name = table,
        .op = event->type,
        .lsn = event->lsn,
        .xid = event->top_xid ? event->top_xid : event->xid,
        .subxid = event->top_xid ? event->xid : 0,
        .value = 1,
        .other = is_followed ? row_of(event) : 0,
    };
    sent->in_transaction |= types_include(EVENTS_OPENING, event->type);
    /* An unknown plugin, or one told to hide its commits, sends only what is committed. */
    if (record_message(recorder, fact, message) && !sent->in_transaction)
        RECORD(recorder, FACT_COMMIT, .part = part, .op = EVENT_RAW, .xid = event->xid,
               .lsn = MAX(event->lsn, 1) - 1, .end_lsn = event->lsn);
    sent->insert_lsn = event->type == EVENT_INSERT ? event->lsn : 0;
    sent->changes += types_include(EVENTS_CHANGE, event->type);
    if (event->type == EVENT_RELATION && event->relation)
        RECORD(recorder, FACT_TABLE, .name = table,
               .value = (int64_t)event->relation->column_count);
    if (types_include(EVENTS_SETTLING, event->type))
        record_commit(recorder, sent, event, part);
    if (types_include(EVENTS_UNDOING, event->type))
        RECORD(recorder, FACT_ABORT, .op = event->type, .xid = event->xid,
               .subxid = event->subxid == event->xid ? 0 : event->subxid);
    sent->in_transaction &= !types_include(EVENTS_CLOSING, event->type);
}
