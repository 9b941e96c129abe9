/* report.h: outcomes for people, on stdout, and for programs, in files. */
#pragma once

#include "harness/report/outcome.h"

/* Prints one line, and under it whatever explains an outcome that is no pass. */
void report_print_outcome(const struct outcome *outcome);

/* Prints the outcomes that need attention again, then "3 passed, 1 failed". */
void report_print_summary(const GPtrArray *outcomes);

/* Outcomes in the Test Anything Protocol. Numbers start at 1. */
void report_print_tap_plan(unsigned count);
void report_print_tap_outcome(const struct outcome *outcome, unsigned number);

char *report_as_json(const GPtrArray *outcomes);

/* `command` is "run" or "verify". */
char *report_as_junit(const GPtrArray *outcomes, const char *command);

/* The page of `run`. */
char *report_as_html(const GPtrArray *outcomes);

/* Call it with "" before a run: a bad path is then known early, and an older report cannot pass for
 * this run's. */
bool report_write(const char *path, const char *text, GError **error);

/* Refuses a YAML file, which is what follows an option that was taken for a switch. */
bool report_check_path(const char *path, GError **error);
