/* coverage.h: counts what the plan has tried on one source of servers, and says what it has not. */
#pragma once

#include "harness/verify/report/verification.h"

/* What became of the plan, as the schedule tells it. */
struct plan_totals {
    unsigned planned;  /* for this budget */
    unsigned left;     /* of those, never run */
    unsigned explored; /* trials of --explore */
    unsigned novel;    /* those of them whose histories showed something new */
    bool has_faults;   /* not only trials without any */
    bool was_serialised;
    bool budget_ended;
};

struct coverage *coverage_new(void);
void coverage_free(struct coverage *coverage);

typedef struct coverage Coverage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

void coverage_count(struct coverage *coverage, const struct trial *trial,
                    const struct result *result);

/* Adds the lines for people, and an outcome for each kind of fault that found nothing. */
void coverage_report(const struct coverage *coverage, struct plan_totals plan,
                     const struct trial_context *context, struct verification *verification);
