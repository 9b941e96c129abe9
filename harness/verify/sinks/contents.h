/* contents.h: compares the rows of a sink with the publisher's. No I/O.
 *
 * Rows that a sentinel wrote are left out, since the last of those may never be delivered. */
#pragma once

#include "harness/verify/sinks/sink.h"

/* Returns each distinct row with its count, from a result of tables_read. */
GHashTable *contents_new(const PGresult *rows, const struct ledger *ledger);

void contents_compare(GHashTable *expected, GHashTable *actual, const struct ledger *ledger,
                      struct tolerance tolerance, struct discrepancy *found);
