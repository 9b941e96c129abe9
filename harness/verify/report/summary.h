/* summary.h: the verdict of a run, for people and as JSON. */
#pragma once

#include "harness/verify/report/verification.h"

/* Findings, advice, what was tried, and the verdict in the last line. */
char *summary_as_text(const struct verification *verification, bool in_colour);

char *summary_as_json(const struct verification *verification);
