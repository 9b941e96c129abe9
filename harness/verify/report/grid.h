/* grid.h: how often each kind of fault was injected in each part of the workload, and what came of
 * it. The copies of a part count as that part, and several sources of servers are added up. */
#pragma once

#include "harness/verify/report/result.h"

struct grid *grid_new(void);
void grid_free(struct grid *grid);

/* Gives each part that is in use a column, so that one without any fault shows too. */
void grid_add_parts(struct grid *grid, const struct workload *workload);

void grid_count(struct grid *grid, const struct trial *trial, const struct result *result);

/* Marks the faults of the trial for which a finding or advice is reported. */
void grid_blame(struct grid *grid, const struct trial *trial, const struct result *result,
                enum problem problem);

/* Appends it as HTML, with its legend. Appends nothing if no fault was injected. */
void grid_append(GString *out, const struct grid *grid);
