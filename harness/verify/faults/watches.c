#include "harness/verify/faults/watches.h"

bool link_has_closed(void *context)
{
    const struct watched_link *watched = context;
    return !wire_link(watched->wire, watched->id);
}

void watched_link_close(struct watched_link watched)
{
    struct link *link = wire_link(watched.wire, watched.id);
    if (link)
        link_close(link);
}

struct watched_count watch_count(const struct wire *wire, const unsigned *count)
{
    return (struct watched_count){ wire, count, *count };
}

bool count_has_risen(void *context)
{
    const struct watched_count *watched = context;
    return *watched->count > watched->from;
}

bool count_has_risen_or_stream_ended(void *context)
{
    const struct relay *stream = ((const struct watched_count *)context)->wire->stream;
    return count_has_risen(context) || !stream || stream->flows[SIDE_CLIENT].ended;
}
