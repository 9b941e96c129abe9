/* diagnosis.h: what is wrong with one slot: the cause, the evidence, and what to change.
 *
 * - A diagnosis is plain data. It owns its texts, which can hold any byte.
 * - Times are microseconds since 1970. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum root_cause {
    CAUSE_CLIENT_NOT_READING,
    CAUSE_CLIENT_NOT_REPLYING,
    CAUSE_SERVER_BUSY,
    CAUSE_NETWORK_SILENT,
    CAUSE_SLOT_NOT_ADVANCING,
    CAUSE_SLOT_IN_USE,
    CAUSE_POISON_MESSAGE,
    CAUSE_SHUTDOWN_BLOCKED,
    CAUSE_COUNT
};

/* Gives "client-not-reading". */
const char *cause_name(enum root_cause cause);

struct clue {
    int64_t unix_us;
    unsigned connection;
    char *text;
};

struct diagnosis {
    enum root_cause cause;
    char *slot;        /* NULL if its name was not seen */
    GArray *evidence;  /* of struct clue, in order of time */
    const char *proxy; /* borrowed; NULL unless one of several has to be named */
};

struct diagnosis *diagnosis_new(enum root_cause cause);
void diagnosis_free(void *diagnosis);

/* Appends one line, without its end: {"type":"diagnosis","cause":...}. */
void diagnosis_append_json(GString *out, const struct diagnosis *diagnosis);

/* Appends several printable lines, without the last one's end. */
void diagnosis_append_text(GString *out, const struct diagnosis *diagnosis);
