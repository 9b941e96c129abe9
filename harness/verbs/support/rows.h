/* rows.h: compares a query's result with a `returns:` value, and saves one for `save:`.
 *
 * - A scalar stands for exactly one row with one column.
 * - A list of lists stands for the rows in order. A flat list is one column, or else one row.
 * - Values are compared as the server's text, except that Booleans take any spelling. */
#pragma once

#include "harness/verbs/verb.h"

/* NULL expects true. */
bool rows_match(const PGresult *result, const struct node *expected);

/* Both give YAML, so that what came can be pasted into the scenario. */
char *describe_expected_rows(const struct node *expected);
char *describe_result(const PGresult *result);

/* Keeps the result's one value, if the step has `save:`. */
bool save_result(struct stage *stage, const struct step *step, const PGresult *result,
                 GError **error);
