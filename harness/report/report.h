/* report.h: outcomes for people, on stdout, and for programs, in files. */
#pragma once

#include "harness/report/outcome.h"

/* Prints one line, and under it whatever explains an outcome that is no pass. */
void report_print_outcome(const struct outcome *outcome);

/* Prints the outcomes that need attention again, then "3 passed, 1 failed". */
void report_print_summary(const GPtrArray *outcomes);

char *report_as_json(const GPtrArray *outcomes);

bool report_write(const char *path, const char *text, GError **error);
