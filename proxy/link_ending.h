/* link_ending.h: decides when a link freezes and how it ends, for link.c, which moves its bytes. */
#pragma once

#include "proxy/link.h"

static inline struct flow *flow_from(struct link *link, enum side side)
{
    return &link->relay.flows[side];
}

static inline struct chain *chain_from(struct link *link, enum side side)
{
    return &link->ends[side_opposite(side)].chain;
}

/* Feeds both flows, and carries out the freezes and closes that are due. Returns false if the link
 * has been freed. */
bool link_run_flows(struct link *link, int64_t now_us);

/* Whether a rule has closed one side, and keeps the other open. */
bool link_is_half_closed(const struct link *link);

/* Says "HOW by the BY", unless the link's end has been noted already. */
void link_note_end(struct link *link, const char *how, const char *by);
