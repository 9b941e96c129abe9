/* rows.h: the rows of some tables, each with its count, and how two such sets differ.
 *
 * Rows that a sentinel wrote are left out, since the last of those may never be delivered. */
#pragma once

#include "harness/verify/system/recorder.h"

#include <libpq-fe.h>

/* From a result of tables_read. */
GHashTable *rows_new(const PGresult *result, const struct recorder *recorder);

/* Returns the rows whose counts differ, sorted. They are borrowed. */
GPtrArray *rows_that_differ(GHashTable *a, GHashTable *b);

/* Records a FACT_ROW for each of those. */
void rows_record_differences(struct recorder *recorder, GHashTable *publisher, GHashTable *sink);
