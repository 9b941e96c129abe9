/* causes.h: the likely cause of a finding. It never decides whether there is a finding.
 *
 * evidence.c reads signs off the history, and causes.c has a row for each cause with the signs that
 * it needs. Where no row fits there is no cause, since silence is better than a guess. */
#pragma once

#include "harness/verify/check/check.h"

struct likely_cause {
    const char *name; /* NULL if the history shows none */
    const char *text;
    const char *fix;
    guint given_up; /* one more than the number of the ACK or start that gave the change up, or 0 */
    const char *trigger; /* the sink's trigger that it speaks of, or NULL */
};

struct likely_cause likely_cause(const struct state *state, const struct violation *found);

/* "It" is the first bad change. "All" are all the bad changes. */
enum sign {
    SIGN_FAULT,
    SIGN_ONLY_SPLIT,     /* the only fault was a pause inside a message */
    SIGN_INSIDE_MESSAGE, /* a fault came inside a message */
    SIGN_BOUNDARY,
    SIGN_GAP,
    SIGN_LOST_REPLY,
    SIGN_WENT_ON,   /* the sink failed a delivery, and the consumer did not exit */
    SIGN_TORN_FILE, /* the kill came between emptying a file and writing it */
    SIGN_LANDED_LATE,
    SIGN_TIMED_OUT, /* and was sent a transaction of many rows */
    SIGN_KEEPS_EXITING,
    SIGN_NO_STREAM,     /* the last stream ended, and the consumer lives */
    SIGN_SLOT_BUSY,     /* the consumer's last answer was error 55006 */
    SIGN_SLOT_REPLACED, /* the consumer made a slot after it had streamed */
    SIGN_RARE_MESSAGE,  /* the transaction that it keeps exiting at holds its first such message */

    SIGN_IN_HANDOVER,
    SIGN_NEVER_SENT,
    SIGN_SKIPPED_BY_START,
    SIGN_INVENTED_ACK,    /* an ACK went past all that had been sent, and past it */
    SIGN_EARLY_ACK,       /* an ACK gave it up, and then a fault ended that stream */
    SIGN_KEEPALIVE_ACK,   /* that ACK had a keepalive's position, and no commit's */
    SIGN_GET_ACK,         /* pg_logical_slot_get_changes gave it up, before a fault was over */
    SIGN_LEFT_OPEN,       /* its transaction was left open across a restart */
    SIGN_ALL_OVERWRITTEN, /* or deleted, and the sink may hold only present rows */
    SIGN_SENT_AFTER_RESTART,
    SIGN_SENT_ONCE,
    SIGN_REPLAYED,      /* it was sent again after it had been delivered or committed */
    SIGN_KEPT_ROWS,     /* one process got it twice, and delivered it only then */
    SIGN_LOST_IN_CRASH, /* the sink had committed it, and then crashed */
    SIGN_DISCARDED,
    SIGN_ABORTED,
    SIGN_ARRIVED, /* its token is in the sink */
    SIGN_TOO_OFTEN,
    SIGN_WRITTEN,     /* the consumer sent it to a postgres sink */
    SIGN_NOT_APPLIED, /* it was not sent there, or its row has other values */
    SIGN_ALL_DELETES,
    SIGN_ALL_STREAMED,
    SIGN_ALL_SHARE_LSN,
    SIGN_ALL_INTERLEAVED,
    SIGN_ALL_NEW_COLUMNS,
    SIGN_ALL_UNCHANGED,
    SIGN_WHOLE_TABLE, /* none of several transactions' changes to their tables arrived */
    SIGN_ADJACENT,

    SIGN_ROWS,          /* the sink is judged by its rows */
    SIGN_TRIGGER,       /* see triggers.h */
    SIGN_OTHER_TABLE,   /* its row is in the sink, under another table */
    SIGN_TRUNCATED,     /* its table was truncated, and the sink has too many rows */
    SIGN_CHANGED_TWICE, /* one transaction changed its row twice */
    SIGN_CHANGES_ROW,   /* it is an update or a delete; without a token, its table had one */
    SIGN_COUNT
};

#define SIGN(name) (UINT64_C(1) << SIGN_##name)
G_STATIC_ASSERT(SIGN_COUNT <= 64);

uint64_t find_signs(const struct state *state, const struct violation *found, guint *given_up);
