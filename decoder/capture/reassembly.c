#include "decoder/capture/reassembly.h"

/* Bytes that were acknowledged will not be sent again, but a capture on several processors can hold
 * them a little out of turn. */
enum { PATIENCE_SEGMENTS = 32, PATIENCE_US = 1000000, BOOKKEEPING_SIZE = 192 };

struct piece {
    int64_t offset;
    bool acknowledges;
    uint32_t acknowledged;
    struct delivery delivery;
    uint8_t copy[];
};

/* Sequence numbers wrap, so each is taken to be within 2 GB of what was last delivered. */
static int64_t offset_of(const struct tcp_half *half, uint32_t sequence)
{
    return half->delivered + (int32_t)(sequence - half->first_sequence - (uint32_t)half->delivered);
}

/* A FIN counts as one byte, so a reset that follows it stands that far ahead. */
static bool is_in_turn(const struct reassembly *tcp, const struct piece *piece)
{
    const struct tcp_half *half = &tcp->halves[piece->delivery.end];
    return piece->offset <= half->delivered + half->ended;
}

static bool follows_its_cause(const struct reassembly *tcp, const struct piece *piece)
{
    const struct tcp_half *other = &tcp->halves[!piece->delivery.end];
    return !piece->acknowledges || !other->started || other->ended || other->given_up_on ||
           offset_of(other, piece->acknowledged) <= other->delivered;
}

static void deliver(struct reassembly *tcp, const struct piece *piece)
{
    struct delivery delivery = piece->delivery;
    struct tcp_half *half = &tcp->halves[delivery.end];
    int64_t end = piece->offset + (int64_t)(delivery.data.size + delivery.cut_off);
    bool is_news = end > half->delivered || delivery.ending;
    if (!is_news || (half->ended && delivery.ending != SEGMENT_RST))
        return;
    delivery.missed = half->ended ? 0 : (uint64_t)MAX(0, piece->offset - half->delivered);
    delivery.data = span_skip(delivery.data, (size_t)MAX(0, half->delivered - piece->offset));
    delivery.cut_off = MIN(delivery.cut_off, (size_t)MAX(0, end - half->delivered));
    half->delivered = MAX(half->delivered, end);
    half->ended = delivery.ending != 0;
    half->given_up_on = false;
    tcp->deliver(tcp->context, &delivery);
}

static struct piece *first_held(const struct reassembly *tcp, unsigned end)
{
    GSequence *held = tcp->halves[end].held;
    return held && !g_sequence_is_empty(held) ? g_sequence_get(g_sequence_get_begin_iter(held))
                                              : NULL;
}

static void deliver_first_held(struct reassembly *tcp, unsigned end)
{
    const struct piece *piece = first_held(tcp, end);
    deliver(tcp, piece);
    tcp->held_bytes -= BOOKKEEPING_SIZE + piece->delivery.data.size;
    tcp->segments_while_holding = 0;
    g_sequence_remove(g_sequence_get_begin_iter(tcp->halves[end].held));
}

static bool is_ready(const struct reassembly *tcp, const struct piece *piece)
{
    return piece && is_in_turn(tcp, piece) && follows_its_cause(tcp, piece);
}

static unsigned end_captured_first(const struct piece *zero, const struct piece *one)
{
    return !zero || (one && one->delivery.place.packet < zero->delivery.place.packet);
}

static void deliver_what_is_ready(struct reassembly *tcp)
{
    while (tcp->held_bytes) {
        const struct piece *ready[2];
        for (unsigned end = 0; end < 2; end++)
            ready[end] = is_ready(tcp, first_held(tcp, end)) ? first_held(tcp, end) : NULL;
        if (!ready[0] && !ready[1])
            return;
        deliver_first_held(tcp, end_captured_first(ready[0], ready[1]));
    }
}

/* The end whose first held piece is the likeliest to have come next. */
static unsigned end_to_force(const struct reassembly *tcp)
{
    const struct piece *first[2] = { first_held(tcp, 0), first_held(tcp, 1) };
    unsigned end = end_captured_first(first[0], first[1]);
    bool is_answer =
        first[!end] && !follows_its_cause(tcp, first[end]) && follows_its_cause(tcp, first[!end]);
    return is_answer ? !end : end;
}

static void give_up_once(struct reassembly *tcp)
{
    unsigned end = end_to_force(tcp);
    tcp->halves[!end].given_up_on |= !follows_its_cause(tcp, first_held(tcp, end));
    deliver_first_held(tcp, end);
    deliver_what_is_ready(tcp);
}

void reassembly_give_up(struct reassembly *tcp)
{
    while (tcp->held_bytes)
        give_up_once(tcp);
    for (unsigned end = 0; end < 2; end++)
        g_clear_pointer(&tcp->halves[end].held, g_sequence_free);
}

static bool waits_in_vain(const struct reassembly *tcp, int64_t now_us)
{
    if (!tcp->held_bytes || tcp->segments_while_holding < PATIENCE_SEGMENTS ||
        now_us - tcp->holding_since_us < PATIENCE_US)
        return false;
    unsigned end = end_to_force(tcp);
    const struct piece *piece = first_held(tcp, end);
    return is_in_turn(tcp, piece) || tcp->halves[end].acknowledged >= piece->offset;
}

static int by_offset(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const struct piece *first = a;
    const struct piece *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return first->delivery.ending - second->delivery.ending;
}

static void hold(struct reassembly *tcp, const struct piece *piece)
{
    struct span data = piece->delivery.data;
    struct piece *kept = g_malloc(sizeof *kept + data.size);
    *kept = *piece;
    kept->delivery.data.at = memcpy(kept->copy, data.at, data.size);
    struct tcp_half *half = &tcp->halves[piece->delivery.end];
    if (!half->held)
        half->held = g_sequence_new(g_free);
    g_sequence_insert_sorted(half->held, kept, by_offset, NULL);
    tcp->held_bytes += BOOKKEEPING_SIZE + data.size;
}

static void start_half(struct tcp_half *half, uint32_t first_sequence)
{
    if (!half->started)
        *half = (struct tcp_half){ true, .first_sequence = first_sequence };
}

static uint8_t ending_of(const struct segment *segment)
{
    return segment->flags & SEGMENT_RST ? SEGMENT_RST : segment->flags & SEGMENT_FIN;
}

void reassembly_add(struct reassembly *tcp, unsigned end, const struct segment *segment,
                    struct place place)
{
    struct tcp_half *half = &tcp->halves[end];
    struct tcp_half *other = &tcp->halves[!end];
    bool is_syn = segment->flags & SEGMENT_SYN;
    bool acknowledges = segment->flags & SEGMENT_ACK;
    bool is_empty = !segment->data.size && !segment->cut_off && !ending_of(segment);
    /* A keepalive probe stands one byte back, so an empty segment cannot mark the start. */
    if (is_syn || !is_empty)
        start_half(half, segment->sequence + is_syn);
    if (acknowledges && other->started)
        other->acknowledged = MAX(other->acknowledged, offset_of(other, segment->acknowledged));

    const struct piece piece = {
        offset_of(half, segment->sequence + is_syn),
        acknowledges,
        segment->acknowledged,
        { end, place, 0, segment->data, segment->cut_off, ending_of(segment) },
    };
    if (!is_empty && !tcp->held_bytes && is_ready(tcp, &piece)) {
        deliver(tcp, &piece);
    } else if (!is_empty) {
        hold(tcp, &piece);
        deliver_what_is_ready(tcp);
    }
    if (tcp->held_bytes && tcp->segments_while_holding++ == 0)
        tcp->holding_since_us = place.unix_us;
    if (waits_in_vain(tcp, place.unix_us))
        give_up_once(tcp);
}

bool reassembly_is_superseded(const struct reassembly *tcp, unsigned end,
                              const struct segment *segment)
{
    const struct tcp_half *half = &tcp->halves[end];
    return (segment->flags & SEGMENT_SYN) && half->started &&
           half->first_sequence != segment->sequence + 1;
}
