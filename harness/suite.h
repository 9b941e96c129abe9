/* suite.h: finds scenario files, and runs their scenarios side by side, each in a worker. */
#pragma once

#include "harness/report/outcome.h"
#include "harness/scenario/scenario.h"
#include "harness/servers/template.h"

/* Loads the files, and the .yaml and .yml files under the folders. The error lists every file that
 * is wrong. Returns the scenarios whose name or path matches one of `globs`, or all for NULL. */
GPtrArray *suite_load(char **paths, char **globs, GError **error);

struct suite_run {
    const GPtrArray *scenarios;
    const GPtrArray *templates; /* each scenario runs on each */
    unsigned repeats;
    unsigned workers;
    void (*on_outcome)(const struct outcome *outcome); /* as soon as it is known */
};

/* Returns the outcomes in the order of the scenarios; on an interrupt, only those known by then. */
GPtrArray *suite_run(struct loop *loop, const struct suite_run *run);
