/* journal.h: what the proxy tells the world: notes for people, and records for the log.
 *
 * - A note is one printable line. A record is one line of JSON. Neither has a line end.
 * - Each event of a stream gets a record, as it arrived. Other messages get one only if a rule hit
 *   them. The text of a query never appears, since it may hold a password. */
#pragma once

#include "proxy/rules/rule.h"

/* What the proxy did with a message. */
enum fate {
    FATE_FORWARDED,
    FATE_HELD,    /* behind a freeze, or a delay that has no end; it may yet be forwarded */
    FATE_DROPPED, /* all or part of it will never be forwarded */
};

struct journal_sink {
    void (*note)(void *context, const char *line);
    void (*record)(void *context, const char *line); /* NULL if no log is kept */
    void (*flush)(void *context);                    /* after each batch of work; may be NULL */
    void *context;
    /* Is told of each fault in place of `note`, whose line it gets too. May be NULL. */
    void (*fault)(void *context, const char *line, const char *rule, const char *victim);
};

struct journal {
    struct journal_sink sink;
    const char *name; /* of the proxy, where lines have to tell several apart; or NULL */
    GString *record;  /* the one being written; empty if there is none */
    GString *faults;
    GPtrArray *waiting; /* the unfinished records of the earlier events in the same message */
    bool always_kept;
    uint64_t messages[EVENT_TYPE_COUNT]; /* how many of each type have arrived */
};

void journal_init(struct journal *journal, struct journal_sink sink);
void journal_clear(struct journal *journal);

static inline bool journal_keeps_records(const struct journal *journal)
{
    return journal->sink.record != NULL;
}

/* Connection 0 is the proxy itself. */
void journal_note(struct journal *journal, unsigned connection, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Opens a record for each event of one message in turn. Faults go into the one that is open, and
 * the message's fate into all of them. */
void journal_open_record(struct journal *journal, unsigned connection,
                         const struct wal_event *event);
void journal_close_records(struct journal *journal, enum fate fate);

/* Names in the open record a rule that fired earlier, and acts on this event too. Takes NULL. */
void journal_add_rule(struct journal *journal, const struct rule *rule);

void journal_fault(struct journal *journal, unsigned connection, const struct rule *rule,
                   const char *victim);

void journal_flush(struct journal *journal);

/* Appends a few words that identify an event, such as "insert on public.items at 0/16B3748". */
void append_event_label(GString *out, const struct wal_event *event);
