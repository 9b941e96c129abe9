/* coverage.h: says what a run on one source has tried, and what it has not. */
#pragma once

#include "harness/verify/run/explore.h"

/* Adds the lines for people, and an outcome for each kind of fault that found nothing. */
void coverage_report(struct verification *verification, const struct exam *exam,
                     const struct exploration *exploration);
