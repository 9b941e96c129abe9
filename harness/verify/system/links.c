#include "harness/verify/system/links.h"

#include "base/linux.h"

struct link *links_find(const struct proxy *proxy, unsigned id)
{
    for (const GList *node = proxy_links(proxy)->head; node; node = node->next) {
        struct link *link = node->data;
        if (link->relay.id == id)
            return link;
    }
    return NULL;
}

bool links_is_from_group(const struct proxy *proxy, unsigned id, pid_t group)
{
    const struct link *link = group ? links_find(proxy, id) : NULL;
    return link && group_is_peer_of(group, link->ends[SIDE_CLIENT].socket.fd);
}

static void for_each_tapped(const struct proxy *proxy, void (*act)(struct link *))
{
    for (const GList *node = proxy_links(proxy)->head, *next; node; node = next) {
        next = node->next;
        struct link *link = node->data;
        if (link->relay.flows[SIDE_CLIENT].tapped || link->relay.flows[SIDE_SERVER].tapped)
            act(link);
    }
}

void links_advance(const struct proxy *proxy)
{
    for_each_tapped(proxy, link_advance);
}

static void close_if_abandoned(struct link *link)
{
    const struct flow *from_client = &link->relay.flows[SIDE_CLIENT];
    if (from_client->ended && from_client->outbox.state == OUTBOX_EMPTY)
        link_close(link);
}

void links_close_abandoned(const struct proxy *proxy)
{
    for_each_tapped(proxy, close_if_abandoned);
}
