/* outcome.h: the verdict on one scenario or trial, and on a list of them. */
#pragma once

#include "base/status.h"
#include "harness/report/timeline.h"

/* Owns its strings and its timeline. Zeroed, it has passed. */
struct outcome {
    char *name;
    char *file;     /* may be NULL */
    char *group;    /* folders, joined by dots; may be NULL */
    char *postgres; /* the version that it ran on */
    enum status status;
    bool skipped;
    unsigned line;
    int64_t duration_us;
    char *message; /* NULL if it passed; printable UTF-8, as are the details */
    char *details;
    struct timeline *timeline; /* may be NULL */
};

void outcome_free(struct outcome *outcome);

void outcome_set(struct outcome *outcome, enum status status, const char *message,
                 const char *details);

void outcome_skip(struct outcome *outcome, const char *reason);

/* Returns a list of one outcome, which stands for a command that ended before it had its own. */
GPtrArray *outcomes_of_early_end(const char *command, const GError *error);

/* For the way back from a worker: all but the name, file, group, version and duration. */
GVariant *outcome_pack(const struct outcome *outcome);
void outcome_unpack(struct outcome *outcome, GVariant *packed);

enum verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_INCONCLUSIVE,
    VERDICT_COUNT
};

enum verdict outcome_verdict(const struct outcome *outcome);
const char *verdict_name(enum verdict verdict);

struct tally {
    unsigned counts[VERDICT_COUNT];
    enum status status; /* of the whole run */
};

struct tally tally_outcomes(const GPtrArray *outcomes, bool strict);
