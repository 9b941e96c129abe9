#include "decoder/capture/segment.h"

#include <arpa/inet.h>

enum { ETHER_IPV4 = 0x0800, ETHER_IPV6 = 0x86DD, ETHER_VLAN = 0x8100, ETHER_OUTER_VLAN = 0x88A8 };
enum { NO_ETHER_TYPE = -1, IPV4_HEADER_MIN = 20, TCP_HEADER_MIN = 20, TCP_WINDOW_END = 16 };

static const uint8_t ipv4_prefix[12] = { [10] = 0xFF, [11] = 0xFF };

static const struct link {
    enum link_type type;
    int ether_type_at;
    size_t header_size;
} links[] = {
    { LINK_ETHERNET, 12, 14 },       { LINK_COOKED_2, 0, 20 },
    { LINK_COOKED, 14, 16 },         { LINK_NULL, NO_ETHER_TYPE, 4 },
    { LINK_LOOP, NO_ETHER_TYPE, 4 }, { LINK_RAW, NO_ETHER_TYPE, 0 },
    { LINK_IPV4, NO_ETHER_TYPE, 0 }, { LINK_IPV6, NO_ETHER_TYPE, 0 },
};

static const struct link *find_link(int type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        if ((int)links[i].type == type)
            return &links[i];
    }
    return NULL;
}

bool link_type_is_known(int link_type)
{
    return find_link(link_type) != NULL;
}

/* Returns whether an IP packet may follow. */
static bool skip_link_header(struct cursor *cursor, const struct link *link)
{
    struct span header = cursor_take(cursor, link->header_size);
    if (link->ether_type_at == NO_ETHER_TYPE)
        return true;
    uint16_t type =
        cursor_u16(&(struct cursor){ .rest = span_skip(header, (size_t)link->ether_type_at) });
    while (type == ETHER_VLAN || type == ETHER_OUTER_VLAN)
        type = (uint16_t)cursor_u32(cursor);
    return type == ETHER_IPV4 || type == ETHER_IPV6;
}

static void take_address(struct cursor *cursor, struct tcp_end *end, size_t size)
{
    struct span address = cursor_take(cursor, size);
    memcpy(end->address, ipv4_prefix, sizeof ipv4_prefix);
    if (address.at)
        memcpy(end->address + sizeof end->address - size, address.at, size);
}

/* Each of the next two returns whether TCP follows, and gives the size of the whole IP packet. That
 * is 0 where a network card was left to split the packet up. */
static bool take_ipv4(struct cursor *cursor, struct segment *segment, size_t *size)
{
    enum { FRAGMENT_BITS = 0x3FFF };
    size_t header_size = (size_t)(cursor_u16(cursor) >> 8 & 0xF) * 4;
    *size = cursor_u16(cursor);
    bool is_fragment = cursor_u32(cursor) & FRAGMENT_BITS;
    uint8_t protocol = (uint8_t)(cursor_u32(cursor) >> 16);
    take_address(cursor, &segment->source, 4);
    take_address(cursor, &segment->destination, 4);
    cursor_take(cursor, header_size - IPV4_HEADER_MIN);
    return protocol == IPPROTO_TCP && !is_fragment;
}

static bool take_ipv6(struct cursor *cursor, struct segment *segment, size_t *size)
{
    enum { HEADER_SIZE = 40 };
    cursor_u32(cursor);
    size_t payload_size = cursor_u16(cursor);
    *size = payload_size ? HEADER_SIZE + payload_size : 0;
    uint8_t next = (uint8_t)(cursor_u16(cursor) >> 8);
    take_address(cursor, &segment->source, 16);
    take_address(cursor, &segment->destination, 16);
    while (!cursor->failed &&
           (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS)) {
        next = cursor_u8(cursor);
        cursor_take(cursor, (size_t)cursor_u8(cursor) * 8 + 6);
    }
    return next == IPPROTO_TCP;
}

/* `size` is that of the header and the data on the wire. A snapshot may end in the options. */
static bool take_tcp(struct cursor *cursor, size_t size, struct segment *segment)
{
    segment->source.port = cursor_u16(cursor);
    segment->destination.port = cursor_u16(cursor);
    segment->sequence = cursor_u32(cursor);
    segment->acknowledged = cursor_u32(cursor);
    size_t header_size = (size_t)(cursor_u8(cursor) >> 4) * 4;
    segment->flags = cursor_u8(cursor);
    segment->window = cursor_u16(cursor);
    if (cursor->failed || header_size < TCP_HEADER_MIN || header_size > size)
        return false;
    struct span data = span_skip(cursor->rest, header_size - TCP_WINDOW_END);
    segment->data = span_first(data, size - header_size);
    segment->cut_off = size - header_size - segment->data.size;
    return true;
}

bool segment_find(const struct packet *packet, struct segment *segment)
{
    enum { CUT_OFF_MAX = 1 << 20 };
    const struct link *link = find_link(packet->link_type);
    struct cursor cursor = { .rest = packet->bytes };
    if (!link || !skip_link_header(&cursor, link) || cursor.rest.size == 0)
        return false;

    size_t captured = cursor.rest.size;
    size_t size = 0;
    unsigned version = *cursor.rest.at >> 4;
    bool is_tcp = (version == 4 && take_ipv4(&cursor, segment, &size)) ||
                  (version == 6 && take_ipv6(&cursor, segment, &size));
    if (size == 0)
        size = captured +
               MIN(MAX(packet->size_on_wire, packet->bytes.size) - packet->bytes.size, CUT_OFF_MAX);
    size_t header_size = captured - cursor.rest.size;
    return is_tcp && size > header_size && take_tcp(&cursor, size - header_size, segment);
}

struct tcp_end_text tcp_end_text(const struct tcp_end *end)
{
    bool is_ipv4 = memcmp(end->address, ipv4_prefix, sizeof ipv4_prefix) == 0;
    char host[INET6_ADDRSTRLEN];
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, end->address + (is_ipv4 ? sizeof ipv4_prefix : 0), host,
              sizeof host);
    struct tcp_end_text result;
    g_snprintf(result.text, sizeof result.text, is_ipv4 ? "%s:%u" : "[%s]:%u", host, end->port);
    return result;
}
