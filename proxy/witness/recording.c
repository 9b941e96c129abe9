#include "proxy/witness/recording.h"

#include <errno.h>
#include <net/ethernet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pcap/pcap.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    HEADERS_SIZE_MAX = 16 + 14 + 40 + 24, /* record, Ethernet, IPv6, TCP with an option */
    IPV4_HEADER_SIZE = 20,
    HOP_LIMIT = 64,
};

struct record_header {
    uint32_t seconds;
    uint32_t microseconds;
    uint32_t size;
    uint32_t size_on_wire;
};

/* A limit on a file's size can stop a write anywhere. What has gone into a pipe stays there. */
static bool take_back(const struct recording *recording, size_t size)
{
    off_t end = lseek(recording->fd, 0, SEEK_CUR);
    return end >= 0 && ftruncate(recording->fd, end - (off_t)size) == 0;
}

static void flush(struct recording *recording)
{
    struct span rest = span_of_array(recording->batch);
    while (rest.size && !recording->failure) {
        ssize_t written = write(recording->fd, rest.at, rest.size);
        if (written >= 0) {
            rest = span_skip(rest, (size_t)written);
        } else if (errno != EINTR) {
            recording->failure = errno;
            take_back(recording, recording->batch->len - rest.size);
        }
    }
    g_byte_array_set_size(recording->batch, 0);
}

struct recording *recording_new(void)
{
    struct recording *recording = g_new0(struct recording, 1);
    *recording = (struct recording){ .fd = -1, .batch = g_byte_array_new() };
    return recording;
}

void recording_start(struct recording *recording, int fd)
{
    const struct pcap_file_header header = { .magic = 0xA1B2C3D4,
                                             .version_major = PCAP_VERSION_MAJOR,
                                             .version_minor = PCAP_VERSION_MINOR,
                                             .snaplen = UINT16_MAX,
                                             .linktype = DLT_EN10MB };
    recording->fd = fd;
    recording->size = sizeof header;
    put_span(recording->batch, (struct span){ (const uint8_t *)&header, sizeof header });
    flush(recording);
}

void recording_free(struct recording *recording)
{
    if (!recording)
        return;
    if (recording->fd >= 0)
        close(recording->fd);
    g_byte_array_unref(recording->batch);
    g_free(recording);
}

static struct span host_of(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return (struct span){ ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr, 16 };
    return (struct span){ (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr, 4 };
}

/* Both families keep it in the same place. */
static uint16_t port_of(const struct sockaddr_storage *address)
{
    return ntohs(((const struct sockaddr_in *)address)->sin_port);
}

/* Stores the Internet checksum of what `out` holds from `start` on, with `sum` added. */
static void store_checksum(GByteArray *out, size_t start, size_t field, uint64_t sum)
{
    size_t at = start;
    for (; at + 4 <= out->len; at += 4)
        sum += load_u32(out->data + at);
    for (unsigned shift = 24; at < out->len; shift -= 8)
        sum += (uint32_t)out->data[at++] << shift;
    while (sum >> 16)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    out->data[field] = (uint8_t)(~sum >> 8);
    out->data[field + 1] = (uint8_t)~sum;
}

static void put_ip_header(GByteArray *out, const struct track *track, enum side from,
                          size_t tcp_size)
{
    static const uint8_t no_hardware_addresses[2 * ETHER_ADDR_LEN];
    bool is_v6 = track->addresses[from].ss_family == AF_INET6;
    put_span(out, (struct span){ no_hardware_addresses, sizeof no_hardware_addresses });
    put_u16(out, is_v6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
    size_t start = out->len;
    if (is_v6) {
        put_u32(out, 6U << 28);
        put_u16(out, (uint16_t)tcp_size);
        put_u16(out, IPPROTO_TCP << 8 | HOP_LIMIT);
    } else {
        put_u32(out, 0x45U << 24 | (uint32_t)(IPV4_HEADER_SIZE + tcp_size));
        put_u32(out, 0x4000); /* do not fragment */
        put_u32(out, HOP_LIMIT << 24 | IPPROTO_TCP << 16);
    }
    put_span(out, host_of(&track->addresses[from]));
    put_span(out, host_of(&track->addresses[side_opposite(from)]));
    if (!is_v6)
        store_checksum(out, start, start + 10, 0);
}

/* An open window is scaled to its largest, so that Wireshark never takes it to be full. */
static void put_segment(GByteArray *out, const struct track *track, enum side from, uint8_t flags,
                        struct span data)
{
    enum side to = side_opposite(from);
    size_t header_size = flags & TH_SYN ? 24 : 20;
    uint16_t window = from == SIDE_CLIENT && track->client_is_full ? 0 : UINT16_MAX;
    put_ip_header(out, track, from, header_size + data.size);
    size_t start = out->len;
    put_u16(out, port_of(&track->addresses[from]));
    put_u16(out, port_of(&track->addresses[to]));
    put_u32(out, track->sequences[from]);
    put_u32(out, flags & TH_ACK ? track->sequences[to] : 0);
    put_u32(out, (uint32_t)(header_size / 4) << 28 | (uint32_t)flags << 16 | window);
    put_u32(out, 0);
    if (flags & TH_SYN)
        put_u32(out, TCPOPT_NOP << 24 | TCPOPT_WINDOW << 16 | TCPOLEN_WINDOW << 8 | 14);
    put_span(out, data);
    store_checksum(out, start - 2 * host_of(&track->addresses[from]).size, start + 16,
                   IPPROTO_TCP + header_size + data.size);
}

/* Puts as much of `data` as the page has room for, and returns the rest. A page's end that is too
 * short for another packet is filled with Ethernet padding. */
static struct span put_packet(struct track *track, enum side from, uint8_t flags, struct span data,
                              int64_t unix_us)
{
    struct recording *recording = track->recording;
    GByteArray *out = recording->batch;
    size_t room = PAGE_BYTES - recording->size % PAGE_BYTES;
    struct span part = span_first(data, room - HEADERS_SIZE_MAX);
    size_t start = out->len;
    struct record_header header = { 0 };
    g_byte_array_set_size(out, (guint)(start + sizeof header));
    put_segment(out, track, from, flags, part);
    if (room - (out->len - start) <= HEADERS_SIZE_MAX) {
        while (out->len - start < room)
            put_u8(out, 0);
    }
    header.seconds = (uint32_t)(unix_us / G_USEC_PER_SEC);
    header.microseconds = (uint32_t)(unix_us % G_USEC_PER_SEC);
    header.size = header.size_on_wire = (uint32_t)(out->len - start - sizeof header);
    memcpy(out->data + start, &header, sizeof header);
    recording->size += out->len - start;
    track->sequences[from] += (uint32_t)part.size + ((flags & (TH_SYN | TH_FIN)) != 0);
    return span_skip(data, part.size);
}

/* Connections that share their ports are told apart by their first sequence numbers. */
void track_open(struct track *track, struct recording *recording, int64_t unix_us)
{
    track->recording = recording;
    track->sequences[SIDE_CLIENT] = track->sequences[SIDE_SERVER] =
        ++recording->connections * 0x9E3779B1U;
    put_packet(track, SIDE_CLIENT, TH_SYN, (struct span){ 0 }, unix_us);
    put_packet(track, SIDE_SERVER, TH_SYN | TH_ACK, (struct span){ 0 }, unix_us);
    put_packet(track, SIDE_CLIENT, TH_ACK, (struct span){ 0 }, unix_us);
    flush(recording);
}

void track_data(struct track *track, enum side from, struct span bytes, int64_t unix_us)
{
    while (bytes.size && !track->recording->failure)
        bytes = put_packet(track, from, TH_ACK | TH_PUSH, bytes, unix_us);
    flush(track->recording);
}

void track_client_is_full(struct track *track, bool is_full, int64_t unix_us)
{
    if (is_full == track->client_is_full)
        return;
    track->client_is_full = is_full;
    put_packet(track, SIDE_CLIENT, TH_ACK, (struct span){ 0 }, unix_us);
    flush(track->recording);
}

void track_close(struct track *track, enum side from, bool is_reset, int64_t unix_us)
{
    put_packet(track, from, TH_ACK | (is_reset ? TH_RST : TH_FIN), (struct span){ 0 }, unix_us);
    flush(track->recording);
}
