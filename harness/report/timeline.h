/* timeline.h: what happened in one scenario or trial, in order, for the HTML report to draw.
 *
 * - Every function takes NULL and then does nothing, so a run without --html pays nothing.
 * - Its size is bounded: a run of like messages becomes one entry with a count, and past a limit
 *   the middle of a long story is left out. Faults, steps, failures and what has a remark are
 *   the last to go. */
#pragma once

#include "proxy/journal.h"

enum party { PARTY_PUBLISHER, PARTY_PROXY, PARTY_CONSUMER, PARTY_SINK, PARTY_COUNT };

enum moment_kind {
    MOMENT_MESSAGE, /* an arrow from one party to another */
    MOMENT_NOTE,    /* something that happened at `from`, such as "started" */
    MOMENT_FAULT,   /* the same for an injected fault; it lies between the two if `to` is later */
    MOMENT_STEP,    /* a heading across all parties, which may have several lines */
    MOMENT_FAILURE, /* the same for what went wrong */
};

/* The lines of the plot. Up to LINE_STORED, the sink has every change. */
enum line { LINE_SENT, LINE_ACKNOWLEDGED, LINE_STORED, LINE_COUNT };

struct moment {
    enum moment_kind kind;
    enum party from;
    enum party to;
    const char *label;
    const char *group; /* neighbours with equal groups may be merged; NULL for never */
    int64_t at_us;     /* on the monotonic clock; 0 is now */
    const char *rules; /* that acted on a message at the proxy, or NULL */
    enum fate fate;
    const char *remark;             /* what it means for the failure, or NULL */
    bool is_guilty;                 /* it did the damage */
    uint64_t positions[LINE_COUNT]; /* 0 leaves a line where it is */
};

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

/* Copies the moment. */
void timeline_add(struct timeline *timeline, const struct moment *moment);

/* These add what a proxy gave to its journal_sink, as of now. Records yield the messages between
 * publisher and consumer, and their positions. */
void timeline_add_record(struct timeline *timeline, const char *line);
void timeline_add_rule_fault(struct timeline *timeline, const char *rule, const char *victim);

/* For the way back from a worker, as a floating "v". NULL comes back as NULL. */
GVariant *timeline_pack(const struct timeline *timeline);
struct timeline *timeline_unpack(GVariant *packed);

/* The rest is for drawing. An entry is a moment, or a run of like ones. */
struct timeline_entry {
    enum moment_kind kind;
    enum party from;
    enum party to;
    char *label; /* printable and of bounded length, as are the other texts, which may be empty */
    char *last_label;
    char *rules;
    char *remark;
    char *group;
    enum fate fate;
    gboolean is_guilty;
    int64_t at_us;
    uint64_t count;
    uint64_t omitted; /* how many moments were left out just before it */
};

/* The newest of each position, or 0 while there has been none. */
struct timeline_point {
    uint64_t moment; /* how many came before the one that set it */
    uint64_t positions[LINE_COUNT];
};

struct timeline {
    GArray *entries;
    GArray *points;
    uint64_t moments;
    uint64_t point_stride; /* one point is kept for this many changes */
    uint64_t point_changes;
};

static inline struct timeline_entry *entry_at(const struct timeline *timeline, guint index)
{
    return &g_array_index(timeline->entries, struct timeline_entry, index);
}
