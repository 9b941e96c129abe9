/* trail.h: follows the bad changes of one transaction, the first that has any, through a history.
 * It is shown each fact in order, and says what that fact means for those changes. */
#pragma once

#include "harness/verify/report/guilt.h"

/* Its texts belong to the trail, and last until the next call. */
struct mark {
    const char *remark;   /* NULL if the event has nothing to do with those changes */
    const char *sentence; /* for a fact that course.h leaves out; may be NULL */
    bool is_guilty;
};

/* What it means that a token reaches the sink. */
enum arrival {
    ARRIVAL_PLAIN,
    ARRIVAL_OTHER, /* it could be taken for a missing change, but is none */
    ARRIVAL_FOLLOWED,
    ARRIVAL_GUILTY,
};

/* `found` has no problem if the trial passed. `cause` is the likely cause's name, or NULL. */
struct trail *trail_new(const struct state *state, const struct violation *found,
                        const char *cause);
void trail_free(struct trail *trail);

typedef struct trail Trail;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trail, trail_free)

struct mark trail_take_fact(struct trail *trail, guint number);

/* `number` is that of the fact which brings the token. */
enum arrival trail_judge_arrival(const struct trail *trail, guint number, unsigned token);

/* For a run of like arrivals, of `count` different tokens. */
struct mark trail_take_arrivals(struct trail *trail, enum arrival arrival, unsigned count);

/* Returns what the end of the history adds to the trail, or NULL. */
const char *trail_conclude(struct trail *trail);

/* Whether the sink should have got the token, or got it more often. */
bool trail_is_missing(const struct trail *trail, unsigned token);
