/* verification.h: one run of `verify`, and what it has found.
 *
 * On each source of servers: a trial without faults, then the walk, then each finding is shrunk and
 * saved. It passes only if no trial was left without a verdict. */
#pragma once

#include "harness/report/outcome.h"
#include "harness/servers/source.h"
#include "harness/verify/record/result.h"
#include "harness/verify/settings/settings.h"

/* A finding, as it is reported. */
struct charge {
    struct result *result;
    char *title; /* of its trial */
    unsigned faults;
    unsigned reproduced;
    unsigned reruns;
    int64_t found_us; /* from the start of the run */
    char *replay;     /* NULL if it could not be saved */
};

struct verification {
    const struct settings *settings;
    int64_t started_us;
    int64_t duration_us;
    GPtrArray *charges;
    char *advice[ADVICE_COUNT];
    GPtrArray *outcomes; /* for the JUnit and HTML reports */
    GString *coverage;   /* what was tried and what was not, as lines for people */
    unsigned trials;
    unsigned faults;
    unsigned duplicates;
    bool walk_finished;
    GError *error; /* the first thing that left a trial without a verdict */
};

/* Never fails: what goes wrong is in `error`. Without a verdict on an interrupt. */
struct verification *verification_run(struct loop *loop, const struct settings *settings,
                                      const struct source_request *servers);
void verification_free(struct verification *verification);

typedef struct verification Verification;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verification, verification_free)

enum status verification_status(const struct verification *verification);

/* Keeps the error unless there is a graver one. */
void verification_note_error(struct verification *verification, enum status status,
                             const char *message);

/* Counts a trial, and keeps its advice. */
void verification_count(struct verification *verification, const struct result *result);

struct outcome *verification_add_outcome(struct verification *verification, const char *name,
                                         const struct source *source);
