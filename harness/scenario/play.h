/* play.h: runs one scenario on servers of its own, and gives the verdict.
 *
 * It passes only if every step held, no consumer failed unnoticed and every rule fired. A rule that
 * never fired means that the fault was never tried, so there is no verdict. */
#pragma once

#include "harness/report/outcome.h"
#include "harness/scenario/scenario.h"
#include "harness/servers/source.h"

/* Fills in the status, line, message and details of `outcome`. */
void scenario_play(struct loop *loop, const struct scenario *scenario, const struct source *source,
                   const char *directory, struct outcome *outcome);
