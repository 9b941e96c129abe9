/* suite.h: finds scenario files, and runs their scenarios side by side, each in a worker. */
#pragma once

#include "harness/report/outcome.h"
#include "harness/scenario/scenario.h"
#include "harness/servers/source.h"

/* Loads the files, and the .yaml and .yml files under the folders. The error lists every file that
 * is wrong. Returns the scenarios whose name or path matches one of `globs`, or all for NULL. */
GPtrArray *suite_load(char **paths, char **globs, GError **error);

/* Keeps every `count`th scenario, from the one at `number`, which starts at 1. */
bool suite_keep_shard(GPtrArray *scenarios, unsigned number, unsigned count, GError **error);

/* Returns the folder of the scenarios that were installed or built with this program. */
char *suite_find_bundled(GError **error);

struct suite_run {
    const GPtrArray *scenarios;
    const GPtrArray *sources; /* each scenario runs on each */
    unsigned repeats;
    unsigned workers;
    bool keeps_timelines;
    /* Comes as soon as one is known, with their count so far. Returns whether to go on. */
    bool (*on_outcome)(const struct outcome *outcome, unsigned number);
};

static inline unsigned suite_run_size(const struct suite_run *run)
{
    return run->scenarios->len * run->sources->len * run->repeats;
}

/* Returns the outcomes in the order of the scenarios; if it was stopped, only those known. */
GPtrArray *suite_run(struct loop *loop, const struct suite_run *run);
