/* pgoutput.h: reads a slot with libpq and decodes its messages. The examples beside it share this.
 *
 * - Every failure ends the process, for a supervisor to start it again. The server then sends
 *   again, whole, each transaction whose commit was not acknowledged.
 * - An event is valid until the next call of stream_next. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum kind { BEGIN, INSERT, UPDATE, DELETE, TRUNCATE, COMMIT };

struct column {
    const char *name;
    const char *value; /* NULL for SQL's NULL. */
    bool is_key;
};

struct event {
    enum kind kind;
    /* The commit's LSN and a count within the transaction. The pair rises, and is the same when a
     * change is sent again. A row's own LSN is neither unique nor in order. */
    uint64_t commit_lsn, count;
    uint64_t end_lsn; /* Of a COMMIT. */
    const char *schema, *table;
    GArray *old; /* What finds the row, if the server sent it. Otherwise the key is in `new`. */
    GArray *new; /* Lacks large values that an update left unchanged. */
};

struct stream *stream_open(void);
const struct event *stream_next(struct stream *stream);

/* Lets the server forget this transaction and all earlier ones. */
void stream_acknowledge(struct stream *stream, const struct event *commit);

static inline bool is_change(const struct event *event)
{
    return event->kind != BEGIN && event->kind != COMMIT;
}

/* The value of an environment variable that must be set. */
const char *setting(const char *name);
