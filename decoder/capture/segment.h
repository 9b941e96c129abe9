/* segment.h: finds the TCP segment in a captured packet.
 *
 * Checksums are not checked, since a sender's own capture has none yet. A fragment of an IP packet
 * counts as no segment, and so shows as a hole in its connection. */
#pragma once

#include "decoder/bytes.h"

/* As libpcap numbers them. */
enum link_type {
    LINK_NULL = 0,
    LINK_ETHERNET = 1,
    LINK_RAW = 12,
    LINK_LOOP = 108,
    LINK_COOKED = 113,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_COOKED_2 = 276,
};

struct packet {
    int link_type;
    int64_t unix_us;
    struct span bytes;
    size_t size_on_wire; /* more than `bytes` if the snapshot length cut it */
};

/* It has no padding, so its bytes can be compared. IPv4 addresses are mapped into IPv6. */
struct tcp_end {
    uint8_t address[16];
    uint16_t port;
};

enum { SEGMENT_FIN = 0x01, SEGMENT_SYN = 0x02, SEGMENT_RST = 0x04, SEGMENT_ACK = 0x10 };

struct segment {
    struct tcp_end source;
    struct tcp_end destination;
    uint32_t sequence;
    uint32_t acknowledged;
    uint8_t flags;
    uint16_t window; /* before scaling, so only 0 means something */
    struct span data;
    size_t cut_off; /* how much more data it had on the wire */
};

bool link_type_is_known(int link_type);

/* Returns false for any other kind of packet, and for one whose headers are malformed. */
bool segment_find(const struct packet *packet, struct segment *segment);

struct tcp_end_text {
    char text[56];
};

/* Gives "127.0.0.1:5432" or "[::1]:5432". */
struct tcp_end_text tcp_end_text(const struct tcp_end *end);
