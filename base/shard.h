/* shard.h: one of several shares of a run, as --shard names it. */
#pragma once

#include "base/status.h"

struct shard {
    guint64 number; /* from 1 */
    guint64 count;
};

/* Reads K/N. */
bool shard_parse(const char *text, struct shard *shard, GError **error);
