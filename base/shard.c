#include "base/shard.h"

enum { SHARDS_MAX = 10000 };

bool shard_parse(const char *text, struct shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_unsigned(parts[1], 10, 1, SHARDS_MAX, &shard->count, NULL) &&
            g_ascii_string_to_unsigned(parts[0], 10, 1, shard->count, &shard->number, NULL)) ||
           bad_input(error,
                     "expected K/N with K from 1 to N and N up to %d, such as 2/4, not \"%s\"",
                     SHARDS_MAX, text);
}
