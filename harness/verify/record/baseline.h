/* baseline.h: what the fault-free trial showed of the consumer. Later trials are planned by it,
 * wait by it and are judged against it. */
#pragma once

#include "harness/verify/record/ledger.h"

/* How often a token should be in the sink. */
struct token_norm {
    enum fate fate;
    bool was_copied;
    unsigned least;
    unsigned most;
};

/* Of one part. */
struct profile {
    unsigned messages[EVENT_TYPE_COUNT];
    GArray *expectations; /* by ordinal */
};

struct baseline {
    GHashTable *profiles;    /* by name */
    unsigned sentinel_unit;  /* how often one token is in one delivery */
    unsigned greatest_unit;  /* likewise, of any token */
    unsigned unsent_tokens;  /* that were committed nowhere the consumer could see */
    unsigned sink_abilities; /* see enum sink_ability */
    unsigned seen_traits;    /* PART_SHARES_LSN and PART_ADJACENT, if they came about */
    bool is_tagged;          /* a message's type shows before it has passed */
    bool acks_promptly;
    int64_t startup_us;
    int64_t latency_us;        /* from a commit to its delivery */
    int64_t sentinel_pause_us; /* after which one sentinel alone will not be delivered */
    int64_t lag_us;            /* by how much a sentinel overtook earlier changes */
    int64_t workload_us;
};

struct baseline *baseline_new(void);
void baseline_free(struct baseline *baseline);

static inline bool baseline_starts_slowly(const struct baseline *baseline)
{
    return baseline && baseline->startup_us > G_USEC_PER_SEC;
}

/* Takes the profiles and units from a trial that lost nothing. */
void baseline_learn(struct baseline *baseline, const struct ledger *ledger);

/* Returns NULL for a part that the fault-free trial did not have. */
const struct profile *baseline_profile(const struct baseline *baseline, const char *name);

/* `baseline` is NULL in the fault-free trial itself, which expects any number above none. */
struct token_norm baseline_expects(const struct baseline *baseline, const struct change *change);
