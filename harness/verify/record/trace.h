/* trace.h: what happened in one trial, in order. The story of a finding is told from it.
 *
 * It is bounded: past a limit, only faults are added. */
#pragma once

#include "harness/report/timeline.h"

enum deed {
    DEED_STREAM,   /* the consumer asked for a stream from `lsn` */
    DEED_SENT,     /* a transaction whose commit starts at `lsn` */
    DEED_POKE,     /* a keepalive of ours, with `lsn` */
    DEED_ACK,      /* a new flush position, `lsn` */
    DEED_DELIVERY, /* `count` tokens came to the sink */
    DEED_CONSUMER, /* it exited, or was refused */
    DEED_FAULT,
    DEED_COUNT
};

struct entry {
    enum deed deed;
    uint64_t lsn;
    uint64_t end_lsn; /* of a transaction */
    unsigned count;
    int64_t at_us;
    char *text; /* a sentence */
};

/* An array of struct entry. */
GArray *trace_new(void);

void trace_add(GArray *trace, enum deed deed, uint64_t lsn, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Gives the transaction that was just added its end. */
void trace_set_end(GArray *trace, uint64_t end_lsn);

/* Joins a delivery that came just before. */
void trace_add_delivery(GArray *trace, unsigned count);

static inline const struct entry *trace_entry(const GArray *trace, guint index)
{
    return &g_array_index(trace, struct entry, index);
}

void trace_draw(const GArray *trace, struct timeline *timeline);
