#include "decoder/capture/signs.h"

/* A capture of several interfaces holds a packet more than once, at almost the same time. */
enum { RETRANSMISSION_GAP_MIN_US = 50000 };

static bool is_after(uint32_t sequence, uint32_t other)
{
    return (int32_t)(sequence - other) > 0;
}

static void start_at(struct tcp_signs *signs, uint32_t sequence)
{
    if (!signs->has_sequence)
        signs->next_sequence = signs->acknowledged = sequence;
    signs->has_sequence = true;
}

static void note_data(struct tcp_signs *sender, const struct segment *segment, int64_t now_us)
{
    bool is_syn = segment->flags & SEGMENT_SYN;
    uint32_t size = (uint32_t)(segment->data.size + segment->cut_off);
    uint32_t start = segment->sequence + is_syn;
    /* A probe stands one byte back, so an empty segment cannot mark the start. */
    if (size || is_syn)
        start_at(sender, start);
    if (!sender->has_sequence || sender->ended_us)
        return;
    if (is_after(start, sender->next_sequence))
        sender->missed_us = now_us;
    if (is_after(start + size, sender->next_sequence)) {
        sender->next_sequence = start + size;
        sender->spoke_us = now_us;
        sender->waiting_us = sender->waiting_us ? sender->waiting_us : now_us;
    } else if (size && sender->waiting_us) {
        sender->retransmissions += now_us - sender->sent_us >= RETRANSMISSION_GAP_MIN_US;
    }
    sender->sent_us = size ? now_us : sender->sent_us;
}

static void note_acknowledgement(struct tcp_signs *signs, uint32_t acknowledged, int64_t now_us)
{
    start_at(signs, acknowledged);
    if (!is_after(acknowledged, signs->acknowledged))
        return;
    /* What is acknowledged was sent, even if it is not in the capture. A FIN counts as one byte. */
    if (acknowledged == signs->next_sequence + 1 && signs->spoke_us && !signs->ended_us) {
        signs->ended_us = now_us;
    } else if (is_after(acknowledged, signs->next_sequence) && !signs->ended_us) {
        signs->next_sequence = acknowledged;
        signs->spoke_us = signs->missed_us = now_us;
    }
    signs->acknowledged = acknowledged;
    signs->waiting_us = is_after(signs->next_sequence, acknowledged) ? now_us : 0;
    signs->retransmissions = 0;
}

static void note_window(struct tcp_signs *signs, bool is_open, int64_t now_us)
{
    int64_t closed_us = MAX(signs->window_closed_us, signs->spoke_us);
    if (is_open && signs->window_closed_us && now_us - closed_us > signs->was_closed_for_us) {
        signs->was_closed_us = closed_us;
        signs->was_closed_for_us = now_us - closed_us;
    }
    if (is_open || !signs->window_closed_us)
        signs->window_closed_us = is_open ? 0 : now_us;
}

void signs_note(struct tcp_signs *sender, struct tcp_signs *receiver, const struct segment *segment,
                int64_t unix_us)
{
    int64_t now_us = MAX(unix_us, 1);
    sender->packet_us = now_us;
    sender->has_syn |= (segment->flags & SEGMENT_SYN) != 0;
    if (!(segment->flags & SEGMENT_RST)) {
        note_data(sender, segment, now_us);
        if (segment->flags & SEGMENT_ACK)
            note_acknowledgement(receiver, segment->acknowledged, now_us);
        note_window(sender, segment->window, now_us);
    }
    if ((segment->flags & (SEGMENT_FIN | SEGMENT_RST)) && !sender->ended_us) {
        sender->ended_us = now_us;
        sender->is_reset = segment->flags & SEGMENT_RST;
    }
}
