/* diagnosis.h: what is wrong with one slot: the cause, the evidence, and what to change.
 *
 * - A diagnosis is plain data. It owns its texts, which can hold any byte.
 * - Times are microseconds since 1970. */
#pragma once

#include "proxy/diagnosis/cause.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct clue {
    int64_t unix_us;
    unsigned connection;
    char *text;
};

struct diagnosis {
    enum root_cause cause;
    char *slot;   /* NULL if its name was not seen */
    char *client; /* an address, as is the next */
    char *server;
    const char *proxy; /* borrowed; NULL unless one of several has to be named */
    unsigned connection;
    int64_t since_us; /* when the trouble began */
    bool is_encrypted;
    GArray *evidence; /* of struct clue, in order of time */
};

struct diagnosis *diagnosis_new(enum root_cause cause, unsigned connection, int64_t since_us);
struct diagnosis *diagnosis_copy(const struct diagnosis *diagnosis);
void diagnosis_free(void *data);

/* Adds a sentence to the evidence, at its place in time. The first is for the diagnosis's own
 * connection. */
#define diagnosis_add(diagnosis, unix_us, ...)                                                     \
    diagnosis_add_for(diagnosis, (diagnosis)->connection, unix_us, __VA_ARGS__)
void diagnosis_add_for(struct diagnosis *diagnosis, unsigned connection, int64_t unix_us,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

static inline const struct clue *diagnosis_clue(const struct diagnosis *diagnosis, guint index)
{
    return &g_array_index(diagnosis->evidence, struct clue, index);
}

/* Appends one line, without its end: {"type":"diagnosis","cause":...}. */
void diagnosis_append_json(GString *out, const struct diagnosis *diagnosis);

/* Appends several printable lines, without the last one's end. */
void diagnosis_append_text(GString *out, const struct diagnosis *diagnosis);

/* Appends `slot "s"`, or for a NULL name "an unnamed slot". It is not made printable. */
void append_slot_name(GString *out, const char *name);

struct log_time {
    char text[40];
};

/* Gives "2026-01-05 10:00:00.123 UTC", as %m does in a server's log. */
struct log_time log_time(int64_t unix_us);
