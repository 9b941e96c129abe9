#include "proxy/audit/phrases.h"

/* A prepare is left out: a server may send one long after its position, with its commit. A plugin
 * that does not say where a commit starts gets the last byte of it. */
struct commit commit_made_by(const struct wal_event *event)
{
    if (!types_include(EVENTS_COMMITTING, event->type))
        return (struct commit){ 0 };
    bool has_start = event->commit_lsn && !event->payload.at;
    return (struct commit){ has_start ? event->commit_lsn : MAX(event->lsn, 1) - 1, event->xid };
}

struct commit commit_announced_by(const struct wal_event *event)
{
    bool announces = event->type == EVENT_BEGIN && !event->payload.at;
    return (struct commit){ announces ? event->final_lsn : 0, event->xid };
}

struct phrase commit_phrase(struct commit commit)
{
    struct phrase phrase;
    if (commit.xid)
        g_snprintf(phrase.text, sizeof phrase.text, "transaction %u (commit at %s)", commit.xid,
                   lsn_text(commit.position).text);
    else
        g_snprintf(phrase.text, sizeof phrase.text, "the commit at %s",
                   lsn_text(commit.position).text);
    return phrase;
}

void mention_set(struct mention *mention, const struct wal_event *event)
{
    mention->type = event->type;
    mention->lsn = event->type == EVENT_ACK ? event->flush : event->lsn;
    g_string_truncate(mention->table, 0);
    if (event->schema.at && event->table.at) {
        append_span(g_string_append(mention->table, " on "), event->schema);
        append_span(g_string_append_c(mention->table, '.'), event->table);
    }
}

struct phrase mention_phrase(const struct mention *mention)
{
    struct phrase phrase = { "the start of the stream" };
    if (mention->type != EVENT_OTHER)
        g_snprintf(phrase.text, sizeof phrase.text, "%s%.140s %s %s",
                   event_type_name(mention->type), mention->table->str,
                   mention->type == EVENT_ACK ? "of" : "at", lsn_text(mention->lsn).text);
    return phrase;
}
