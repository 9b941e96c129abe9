/* explore.h: takes the walk's trials through a pool, until they are done or the budget ends. */
#pragma once

#include "harness/verify/faults/kinds.h"
#include "harness/verify/run/pool.h"
#include "harness/verify/run/verification.h"

/* A trial with a finding. It owns both. */
struct lead {
    struct trial *trial;
    struct result *result;
    int64_t found_us;
};

struct lead *lead_new(const struct trial *trial, struct result *result, int64_t found_us);
void lead_free(struct lead *lead);

/* Of one kind of fault. */
struct record {
    unsigned struck;
    bool has_finding;
    int64_t duration_us;
    struct timeline *timeline; /* of its first trial; may be NULL */
};

struct exploration {
    GPtrArray *leads[FINDING_COUNT]; /* the first few of each kind */
    GHashTable *records;             /* by struct fault_kind */
    unsigned planned;
    unsigned left;   /* that were never started */
    unsigned missed; /* faults whose place never came */
    unsigned loud_stops;
    bool was_serialised;
    bool budget_ended;
};

void exploration_init(struct exploration *exploration);
void exploration_clear(struct exploration *exploration);

typedef struct exploration Exploration;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exploration, exploration_clear)

struct record *exploration_record(const struct exploration *exploration,
                                  const struct fault_kind *kind);

void explore(struct verification *verification, const struct exam *exam, struct pool *pool,
             struct exploration *exploration);
