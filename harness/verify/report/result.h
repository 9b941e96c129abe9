/* result.h: how one trial ended, as plain data that travels from a worker to the main process. */
#pragma once

#include "harness/verify/plan/explore.h"
#include "harness/verify/runner/play.h"

/* What is needed to count the trial, and to choose the next. */
struct totals {
    enum status status; /* STATUS_FAILED goes with a finding */
    enum problem finding;
    unsigned problems;   /* a bit for the finding, and one for each kind of advice */
    unsigned injected;   /* a bit for each of the trial's faults that came at its place */
    unsigned reached;    /* likewise, for each whose place in the stream came */
    unsigned faults;     /* how many were injected, surveys aside */
    unsigned duplicates; /* changes that were delivered again */
    bool has_discarded;  /* the sink has, a repeat */
    bool is_skipped;
    bool is_void; /* it has no verdict since we did more to the consumer than the fault would */
    bool never_started;  /* the consumer did not get as far as streaming */
    bool took_patience;  /* to come to its finding */
    bool stopped_loudly; /* rather than go on over a gap */
    bool has_exited;     /* by itself and with 0, at least once */
    bool was_quiet;      /* the consumer neither crashed nor was timed out */
    int64_t longest_wait_us;
    int64_t duration_us;
    struct novelty novelty;
};

/* Owns its strings. Any may be NULL. */
struct result {
    struct totals totals;
    char *error;   /* why there is no verdict */
    char *culprit; /* the part in which the finding lies */
    char *history; /* as it is saved; only if it shows a problem, or was asked for */
    char *log;     /* likewise */
};

static inline bool result_has(const struct result *result, enum problem problem)
{
    return (result->totals.problems >> problem) & 1;
}

static inline bool result_injected(const struct result *result, unsigned fault)
{
    return (result->totals.injected >> fault) & 1;
}

/* Judges the history, and frees all that `played` holds. */
struct result *result_of_played(struct played played, bool keeps_history);
struct result *result_of_error(const GError *error);

/* The result has to have one. */
struct history *result_read_history(const struct result *result);

/* Moves the history from one to the other, and returns that. */
struct result *result_take_history(struct result *result, struct result *from);
struct result *result_copy(const struct result *result);
void result_free(struct result *result);

typedef struct result Result;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

GVariant *result_pack(const struct result *result);
struct result *result_unpack(GVariant *packed);
