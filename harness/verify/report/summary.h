/* summary.h: the verdict of a run, for people and as JSON. */
#pragma once

#include "harness/verify/report/verification.h"

/* The verdict, then findings, advice and what was tried. Without --verbose it aims at 24 lines: it
 * leaves out details and tells less advice, but always names every finding and piece of advice. */
char *summary_as_text(const struct verification *verification, bool in_colour);

char *summary_as_json(const struct verification *verification);
