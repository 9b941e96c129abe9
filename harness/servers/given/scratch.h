/* scratch.h: the databases that we make on a given server, and their removal.
 *
 * The name of one tells which run made it, and ends in a checksum, so that no database of anyone
 * else's is taken for one. Nothing here is cut short by an interrupt. */
#pragma once

#include "harness/servers/given/host.h"

char *scratch_new_name(const struct host *host);

/* `settings` holds names and values in turn, for every session in the database. */
bool scratch_create(const struct loop *loop, const struct host *host, const char *name,
                    const GPtrArray *settings, GError **error);

/* Makes the statistics views and their kin show, in this database, only what belongs to it. */
bool scratch_hide_others(const struct loop *loop, const struct host *host, const char *name,
                         GError **error);

/* Drops it with its subscriptions, prepared transactions and slots. It need not exist. */
bool scratch_drop(const struct loop *loop, const struct host *host, const char *name,
                  GError **error);

/* Drops those of this run, and of every run that is no longer connected. */
bool scratch_sweep(const struct loop *loop, const struct host *host, GError **error);
