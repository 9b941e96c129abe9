/* failures.h: the trials of a run that are kept for their findings and advice, until those are
 * shrunk and reported. */
#pragma once

#include "harness/verify/report/verification.h"

/* A trial with a finding or with advice. It owns both. */
struct failure {
    struct trial *trial;
    struct result *result;
    int64_t found_us;  /* from the start of the run */
    unsigned found_in; /* the trial's number, in the order of their starts */
};

/* The first few of each kind of finding, and the smallest of each kind of advice; else NULL. */
struct failures {
    GPtrArray *of[PROBLEM_COUNT];
};

/* Copies what it keeps. The run's trials are numbered in the order in which they start. */
void failures_add(struct failures *failures, const struct trial *trial, const struct result *result,
                  const struct verification *verification, unsigned number);
void failures_clear(struct failures *failures);

typedef struct failures Failures;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Failures, failures_clear)
