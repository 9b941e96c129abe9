/* replica.h: tables in memory, built from events alone, as a careful consumer would build them.
 *
 * - A change takes effect when its transaction commits.
 * - An update or a delete has to find its row, by every old value that the event carries.
 * - A row maps the names of its columns to their values as JSON. One that never came is missing. */
#pragma once

#include "base/status.h"
#include "decoder/events/event.h"

/* Only the tables of `schema`, which is borrowed, are kept. */
struct replica *replica_new(const char *schema);
void replica_free(struct replica *replica);

typedef struct replica Replica;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replica, replica_free)

/* For plugins that leave an unchanged key unmarked. `key` ends with NULL, and is borrowed. */
void replica_tell_key(struct replica *replica, const char *table, const char *const *key);

bool replica_take(struct replica *replica, const struct wal_event *event, GError **error);

/* Returns the table's rows, each a GHashTable. */
const GPtrArray *replica_rows(struct replica *replica, const char *table);

/* How many transactions have begun and have had no outcome. */
unsigned replica_unsettled(const struct replica *replica);
