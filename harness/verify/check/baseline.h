/* baseline.h: what the fault-free trial showed of the consumer. Later trials are planned by it,
 * wait by it and are judged against it. It never changes once it is made. */
#pragma once

#include "harness/verify/check/state.h"
#include "harness/verify/model/timing.h"

/* What the runner saw that is not in the history. */
struct measures {
    GHashTable *messages; /* by part: the most of each type that one connection has carried */
    unsigned sink_abilities;
    bool is_tagged;            /* a message's type shows before it has passed */
    const char *file_obstacle; /* why its files cannot be given faults, or NULL */
    int64_t startup_us;
    int64_t startup_cpu_us;
    uint64_t peak_bytes;       /* of the consumer */
    int64_t latency_us;        /* from a commit to its delivery */
    int64_t sentinel_pause_us; /* after which one sentinel alone will not be delivered */
    int64_t lag_us;            /* by how much a sentinel overtook earlier changes */
    int64_t workload_us;
};

struct baseline {
    struct measures measures;
    GHashTable *expectations; /* by part: an array of struct expectation, by ordinal */
    unsigned sentinel_unit;   /* see struct terms */
    unsigned greatest_unit;
    unsigned unsent_tokens; /* that were committed nowhere the consumer could see */
    unsigned seen_traits;   /* see part_traits_seen */
    bool compares_rows;
    bool is_batch;
    bool only_polls;
    bool exits_by_itself;
};

/* For a trial that lost nothing. */
struct baseline *baseline_new(const struct state *state, struct measures measures);
void baseline_free(struct baseline *baseline);

static inline bool baseline_starts_slowly(const struct baseline *baseline)
{
    return baseline && baseline->measures.startup_us > SLOW_START_US;
}

static inline bool baseline_sink_can(const struct baseline *baseline, unsigned abilities)
{
    return !(abilities & ~baseline->measures.sink_abilities);
}

/* Returns zeros for a token that the fault-free trial did not have. */
struct expectation baseline_expects(const struct baseline *baseline, const char *part,
                                    unsigned ordinal);

/* PART_SHARES_LSN and PART_ADJACENT, if such positions came about. */
unsigned part_traits_seen(const struct state *state);
