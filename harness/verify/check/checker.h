/* checker.h: folds a history into its judgement. It reads no clock, file or server, so a saved
 * history gets the same judgement as its trial did.
 *
 * - It decides only at FACT_LOOKED and FACT_PROBE_ENDED, and never changes a decision.
 * - A loss is found only when data is missing from the sink: a sentinel has arrived, a grace period
 *   has passed, and the consumer has acknowledged past the change or has run out of patience. */
#pragma once

#include "harness/verify/check/causes.h"

enum decision { DECISION_PENDING, DECISION_PASS, DECISION_FAIL, DECISION_UNKNOWN };

/* Why there is no decision. In the last two, we did more to the consumer than the fault would. */
enum doubt { DOUBT_NONE, DOUBT_UNREADABLE, DOUBT_WRITE_CUT, DOUBT_FILE_LIMIT };

struct judgement {
    enum decision decision;
    enum doubt doubt;
    struct violation finding; /* while it is pending, what is wrong so far */
    struct violation advice[PROBLEM_COUNT];
    struct likely_cause cause;
    int64_t until_us;  /* while it is pending: when a timer would decide it */
    const char *timer; /* which one: "patience", "grace" or "late-repeats"; NULL if it needs none */
    bool has_stopped_loudly;
    guint facts; /* how many it rests on */
};

struct checker {
    struct history *history;
    struct state *state;
    struct judgement judgement;
    int64_t spooled_us; /* when the consumer was last seen to hold a missing change */
};

struct checker *checker_new(struct history *history);
void checker_free(struct checker *checker);

typedef struct checker Checker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checker, checker_free)

/* Takes the facts that are new. */
const struct judgement *checker_update(struct checker *checker);
