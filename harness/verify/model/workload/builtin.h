/* builtin.h: the built-in workload, as SQL. A new part is one row of the table.
 *
 * - A token stands in one change only, and only in the last change to its row, so that a consumer
 *   may fold changes together. Updates and deletes therefore hit rows that are older than the slot.
 *   The exception is {token-overwritten}, which is never owed, and shows the order of a row's
 *   changes.
 * - A part has at most two transactions, and does not depend on any other. */
#pragma once

#include "decoder/events/event.h"
#include "harness/verify/model/problems.h"

enum part_trait {
    PART_TYPICAL = 1 << 0,        /* every kind of fault is tried on it */
    PART_COUNTS_EFFECTS = 1 << 1, /* a table shows when it is applied twice */
    PART_SHARES_LSN = 1 << 2,
    PART_ADJACENT = 1 << 3,
    PART_INTERLEAVED = 1 << 4,
    PART_LARGE = 1 << 5,
    PART_STREAMED = 1 << 6,  /* only for a consumer that asks for streaming */
    PART_TWO_PHASE = 1 << 7, /* likewise */
    PART_EXACTLY_ONCE = 1 << 8,
    PART_NEEDS_OWN_SERVER = 1 << 9,
    PART_NEEDS_EXACT_PLUGIN = 1 << 10,
    PART_ONE_KEY = 1 << 11,    /* two transactions change it */
    PART_ON_REQUEST = 1 << 12, /* only in a trial that names it, as are its tables */
    PART_PAST_BATCH = 1 << 13, /* it has more rows than tools put in a batch; all are owed */
    PART_ENDS_EMPTY = 1 << 14,
    PART_AFTER_START = 1 << 15, /* it is written while the consumer runs */
    PART_TAKES_LONG = 1 << 16,  /* on a busy machine, longer than wal_sender_timeout */
};

/* These come about only while the server is decoding. */
#define PART_LIVE (PART_STREAMED | PART_TWO_PHASE)

struct part_source {
    const char *name;
    /* In it, {token*N} is N tokens with commas between. N may also be "large" or "batch". */
    const char *script;
    const char *before; /* rows that are older than the slot */
    const char *tables;
    const char *sink_tables; /* NULL if they are the same */
    unsigned traits;
    event_types needs;   /* without one of these on the wire, the consumer cannot follow it */
    enum problem advice; /* a finding in this part becomes this advice, if it is set */
};

enum { PAST_BATCH_ROWS = 12000 };

/* A value of the built-in workload, and a text that only a lossy conversion makes of it. */
struct value_form {
    const char *right; /* enough of it to be sure that the value is there too */
    const char *wrong;
};

/* Ends with one that has no text. */
extern const struct value_form value_forms[];

/* For a trial with PART_TAKES_LONG. */
extern const char builtin_long_timeout[];

/* Undoes what that, and the part "values-settings", do to the database. */
extern const char builtin_settings_reset[];

#define WARM_UP_PART "warm-up"
#define EXISTING_ROWS "existing-rows"
#define UNPUBLISHED_TABLE "wf_unpublished"

extern const char builtin_tables[];
extern const char builtin_sentinel[];

/* With --own-slot: rows for the copy, and what is written again and again during the hand-over. */
extern const char builtin_existing_rows[];
extern const char builtin_handover[];

/* Ends with one that has no name. */
extern const struct part_source builtin_parts[];
