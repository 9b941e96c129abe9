#include "proxy/probe.h"

#include "decoder/events/scalars.h"

bool probe_server(struct link *link, int64_t timestamp, bool wants_reply)
{
    if (!relay_probe(&link->relay, timestamp, wants_reply))
        return false;
    link_advance(link);
    return true;
}

void ask_for_position(struct link *link)
{
    probe_server(link, timestamp_from_unix(g_get_real_time()), true);
}
