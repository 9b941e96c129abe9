/* rules.h: which faults the plan tries where, in tiers from the most revealing down. */
#pragma once

#include "harness/verify/model/trial.h"

enum scope {
    SCOPE_FIRST,   /* the first part */
    SCOPE_ONCE,    /* the typical part */
    SCOPE_TYPICAL, /* that, and one that shows a repeat in a table */
    SCOPE_TRAITS,  /* those with one of `part_traits` */
    SCOPE_ALL,
    SCOPE_PAST_BATCH, /* the part that has more rows than a batch */
    SCOPE_COPY,       /* the copy of existing rows */
};

/* Which of a part's messages of one type, commits or deliveries. */
enum pick {
    PICK_FIRST = 1 << 0,
    PICK_SECOND = 1 << 1,
    PICK_MIDWAY = 1 << 2, /* the second, or else the only one */
    PICK_LAST = 1 << 3,
    PICK_EACH = 1 << 4, /* up to PICKS_MAX */
};

enum { PICKS_MAX = 12, TIER_COUNT = 8, ADVISED_PARTS_TIER = 2, MEMORY_TIER = 3 };

struct plan_rule {
    const char *kind;
    enum place place;
    unsigned picks;
    enum scope scope;
    unsigned part_traits;
    event_types messages;
    bool is_patient;
    struct {
        const char *kind; /* NULL if there is no second fault */
        enum place place;
        unsigned nth;
    } then;
};

/* Each ends with one that has no kind. */
extern const struct plan_rule *const rule_tiers[TIER_COUNT];
