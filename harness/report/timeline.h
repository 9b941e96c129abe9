/* timeline.h: what happened in one scenario or trial, in order, for the HTML report to draw.
 *
 * - Every function takes NULL and then does nothing, so a run without --html pays nothing.
 * - Its size is bounded: a run of like messages becomes one entry with a count, and past a limit
 *   the middle of a long story is left out. Faults, steps and failures are the last to go. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum party { PARTY_PUBLISHER, PARTY_PROXY, PARTY_CONSUMER, PARTY_SINK, PARTY_COUNT };

enum moment_kind {
    MOMENT_MESSAGE, /* an arrow from one party to another */
    MOMENT_NOTE,    /* something that happened at `from`, such as "started" */
    MOMENT_FAULT,   /* the same for an injected fault, such as "SIGKILL" */
    MOMENT_STEP,    /* a heading across all parties */
    MOMENT_FAILURE, /* the same for what went wrong */
};

struct moment {
    enum moment_kind kind;
    enum party from;
    enum party to;
    const char *label;
    const char *group;     /* neighbours with equal groups may be merged; NULL for never */
    int64_t at_us;         /* on the monotonic clock; 0 is now */
    uint64_t sent;         /* a position for the plot, or 0 */
    uint64_t acknowledged; /* likewise */
};

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

/* Copies the moment. */
void timeline_add(struct timeline *timeline, const struct moment *moment);

/* These add what a proxy gave to its journal_sink, as of now. Records yield the messages between
 * publisher and consumer, and their positions. */
void timeline_add_record(struct timeline *timeline, const char *line);
void timeline_add_rule_fault(struct timeline *timeline, const char *rule, const char *victim);

/* Adds `moment` as a message that `fault` hit at the proxy. */
void timeline_add_hit(struct timeline *timeline, const struct moment *moment, const char *fault);

/* For the way back from a worker, as a floating "v". NULL comes back as NULL. */
GVariant *timeline_pack(const struct timeline *timeline);
struct timeline *timeline_unpack(GVariant *packed);

/* The rest is for drawing. An entry is a moment, or a run of like ones. */
struct timeline_entry {
    enum moment_kind kind;
    enum party from;
    enum party to;
    char *label; /* printable, one line, and of bounded length, as are the next two */
    char *last_label;
    char *fault; /* empty if none hit it */
    char *group;
    int64_t at_us;
    uint64_t count;
    uint64_t omitted; /* how many moments were left out just before it */
};

/* The newest of each position, or 0 while there has been none. */
struct timeline_point {
    int64_t at_us;
    uint64_t sent;
    uint64_t acknowledged;
};

struct timeline {
    GArray *entries;
    GArray *points;
    uint64_t point_stride; /* one point is kept for this many changes */
    uint64_t point_changes;
};

static inline struct timeline_entry *entry_at(const struct timeline *timeline, guint index)
{
    return &g_array_index(timeline->entries, struct timeline_entry, index);
}
