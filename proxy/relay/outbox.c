#include "proxy/relay/outbox.h"

#include <event2/buffer.h>

enum {
    QUEUE_SIZE_MAX = 1 << 20,
    SEGMENT_OVERHEAD = 1 << 10, /* counted as queued, since an evbuffer takes about that much */
    PIECES_MAX = 64,
    THROTTLE_TICK_US = 10000,
};

enum gate { GATE_OPEN, GATE_HOLD, GATE_STOP };

/* A gate, and the bytes behind it. */
struct segment {
    enum gate gate;
    const struct rule *rule;
    int64_t due_us;
    struct pace pace;
    struct evbuffer *bytes;
};

static void segment_free(void *data)
{
    struct segment *segment = data;
    evbuffer_free(segment->bytes);
    g_free(segment);
}

void outbox_init(struct outbox *outbox, outbox_writer write, void *context)
{
    *outbox = (struct outbox){
        .write = write, .context = context, .wake_us = NEVER, .tail = &outbox->ready
    };
}

void outbox_clear(struct outbox *outbox)
{
    outbox_swap_settle(outbox);
    g_queue_clear_full(&outbox->ready.segments, segment_free);
}

bool outbox_accepts(const struct outbox *outbox)
{
    return outbox->state != OUTBOX_BLOCKED && !outbox->stops && outbox->ready.size < QUEUE_SIZE_MAX;
}

bool outbox_is_holding(const struct outbox *outbox)
{
    return outbox->stops || (outbox->endless_hold && !outbox->endless_hold->removed);
}

bool outbox_holds_bytes(const struct outbox *outbox)
{
    return outbox_swap_size(outbox) > 0 ||
           outbox->ready.size > (size_t)outbox->ready.segments.length * SEGMENT_OVERHEAD;
}

static struct segment *push_segment(struct lane *lane, struct segment segment)
{
    segment.bytes = evbuffer_new();
    g_queue_push_tail(&lane->segments, g_memdup2(&segment, sizeof segment));
    lane->size += SEGMENT_OVERHEAD;
    return g_queue_peek_tail(&lane->segments);
}

static void pop_segment(struct lane *lane)
{
    segment_free(g_queue_pop_head(&lane->segments));
    lane->size -= SEGMENT_OVERHEAD;
}

static void copy_into(struct lane *lane, struct segment *segment, struct span bytes)
{
    if (evbuffer_add(segment->bytes, bytes.at, bytes.size) != 0)
        g_error("out of memory while queueing %zu bytes", bytes.size);
    lane->size += bytes.size;
}

static void own_borrowed(struct outbox *outbox)
{
    if (!outbox->borrowed.size)
        return;
    struct segment *segment = push_segment(&outbox->ready, (struct segment){ .gate = GATE_OPEN });
    copy_into(&outbox->ready, segment, outbox->borrowed);
    outbox->borrowed = (struct span){ 0 };
}

static bool same_pace(struct pace a, struct pace b)
{
    return a.split == b.split && a.throttle == b.throttle;
}

/* Returns the segment that takes bytes at the present pace. */
static struct segment *open_segment(struct outbox *outbox)
{
    own_borrowed(outbox);
    struct segment *last = g_queue_peek_tail(&outbox->tail->segments);
    bool starts = outbox->starts_segment;
    outbox->starts_segment = false;
    if (last && last->gate == GATE_HOLD && evbuffer_get_length(last->bytes) == 0)
        last->pace = outbox->pace;
    else if (!last || last->gate == GATE_STOP || starts || !same_pace(last->pace, outbox->pace))
        last = push_segment(outbox->tail, (struct segment){ .pace = outbox->pace });
    return last;
}

void outbox_add_copy(struct outbox *outbox, struct span bytes)
{
    if (bytes.size)
        copy_into(outbox->tail, open_segment(outbox), bytes);
}

void outbox_add(struct outbox *outbox, struct span bytes)
{
    struct span *run = &outbox->borrowed;
    bool direct = outbox->tail == &outbox->ready && outbox->ready.size == 0 &&
                  !outbox->pace.split && !outbox->pace.throttle;
    if (direct && run->size == 0)
        *run = bytes;
    else if (direct && run->at + run->size == bytes.at)
        run->size += bytes.size;
    else
        outbox_add_copy(outbox, bytes);
}

static void release_bytes(const void *data G_GNUC_UNUSED, size_t size G_GNUC_UNUSED, void *bytes)
{
    g_bytes_unref(bytes);
}

void outbox_add_repeated(struct outbox *outbox, GBytes *bytes, uint64_t count)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    for (uint64_t i = 0; i < count; i++) {
        if (size < SEGMENT_OVERHEAD) {
            outbox_add_copy(outbox, (struct span){ data, size });
            continue;
        }
        evbuffer_add_reference(open_segment(outbox)->bytes, data, size, release_bytes,
                               g_bytes_ref(bytes));
        outbox->tail->size += size;
    }
}

void outbox_set_pace(struct outbox *outbox, struct pace pace)
{
    outbox->pace = pace;
    outbox->starts_segment = pace.split != NULL;
}

void outbox_add_hold(struct outbox *outbox, const struct rule *rule, int64_t due_us)
{
    own_borrowed(outbox);
    if (due_us == NEVER)
        outbox->endless_hold = rule;
    const struct segment *last = g_queue_peek_tail(&outbox->tail->segments);
    if (!last || last->gate != GATE_HOLD || last->rule != rule || last->due_us != due_us)
        push_segment(outbox->tail,
                     (struct segment){ .gate = GATE_HOLD, .rule = rule, .due_us = due_us });
}

void outbox_add_stop(struct outbox *outbox, const struct rule *rule)
{
    own_borrowed(outbox);
    push_segment(outbox->tail, (struct segment){ .gate = GATE_STOP, .rule = rule });
    outbox->stops++;
}

const struct rule *outbox_take_stop(struct outbox *outbox)
{
    const struct rule *rule = ((struct segment *)g_queue_peek_head(&outbox->ready.segments))->rule;
    pop_segment(&outbox->ready);
    outbox->stops--;
    outbox->state = outbox->ready.size ? OUTBOX_BLOCKED : OUTBOX_EMPTY;
    return rule;
}

void outbox_swap_begin(struct outbox *outbox)
{
    outbox->tail = &outbox->swapped;
}

void outbox_swap_seal(struct outbox *outbox)
{
    outbox->tail = &outbox->between;
}

void outbox_swap_partner(struct outbox *outbox)
{
    outbox->tail = &outbox->ready;
}

static void release_lane(struct outbox *outbox, struct lane *lane)
{
    while (lane->segments.head)
        g_queue_push_tail_link(&outbox->ready.segments, g_queue_pop_head_link(&lane->segments));
    outbox->ready.size += lane->size;
    lane->size = 0;
}

void outbox_swap_settle(struct outbox *outbox)
{
    own_borrowed(outbox);
    if (outbox->tail == &outbox->ready)
        release_lane(outbox, &outbox->between);
    release_lane(outbox, &outbox->swapped);
    release_lane(outbox, &outbox->between);
    outbox->tail = &outbox->ready;
}

size_t outbox_swap_size(const struct outbox *outbox)
{
    return outbox->swapped.size + outbox->between.size;
}

/* Writes up to `size_max` bytes of a segment. Returns false if the writer took less. */
static bool write_piece(struct outbox *outbox, struct segment *segment, size_t size_max,
                        size_t *written)
{
    struct evbuffer_iovec pieces[PIECES_MAX];
    int available = evbuffer_peek(segment->bytes, (ev_ssize_t)size_max, NULL, pieces, PIECES_MAX);
    int count = 0;
    size_t offered = 0;
    for (; count < MIN(available, PIECES_MAX) && offered < size_max; count++) {
        pieces[count].iov_len = MIN(pieces[count].iov_len, size_max - offered);
        offered += pieces[count].iov_len;
    }
    *written = outbox->write(outbox->context, pieces, count);
    evbuffer_drain(segment->bytes, *written);
    outbox->ready.size -= *written;
    return *written == offered;
}

static const struct rule *if_in_force(const struct rule *rule)
{
    return rule && !rule->removed ? rule : NULL;
}

static size_t piece_size(struct pace pace, size_t size)
{
    if (pace.split)
        size = MIN(size, pace.split->size);
    if (pace.throttle)
        size = MIN(size, MAX(1, pace.throttle->rate / (G_USEC_PER_SEC / THROTTLE_TICK_US)));
    return size;
}

/* A late timer may be made up for by one tick, so that the rate holds without bursts. */
static void schedule_next_piece(struct outbox *outbox, struct pace pace, size_t sent,
                                int64_t now_us)
{
    double *next_us = &outbox->next_piece_us;
    if (pace.throttle)
        *next_us = MAX(*next_us, (double)(now_us - THROTTLE_TICK_US)) +
                   (double)sent * G_USEC_PER_SEC / (double)pace.throttle->rate;
    if (pace.split && sent)
        *next_us = MAX(*next_us, (double)(now_us + pace.split->gap_us));
}

/* Returns OUTBOX_EMPTY once the whole segment is out. */
static enum outbox_state send_segment(struct outbox *outbox, struct segment *segment,
                                      int64_t now_us)
{
    if (segment->gate == GATE_STOP)
        return OUTBOX_STOPPED;
    if (segment->gate == GATE_HOLD && if_in_force(segment->rule) && now_us < segment->due_us) {
        outbox->wake_us = segment->due_us;
        return OUTBOX_HELD;
    }
    struct pace pace = { if_in_force(segment->pace.split), if_in_force(segment->pace.throttle) };
    for (size_t size; (size = evbuffer_get_length(segment->bytes));) {
        if ((pace.split || pace.throttle) && now_us < (int64_t)outbox->next_piece_us) {
            outbox->wake_us = (int64_t)outbox->next_piece_us;
            return OUTBOX_PACING;
        }
        size_t written = 0;
        bool took_all = write_piece(outbox, segment, piece_size(pace, size), &written);
        schedule_next_piece(outbox, pace, written, now_us);
        if (!took_all)
            return OUTBOX_BLOCKED;
    }
    return OUTBOX_EMPTY;
}

static enum outbox_state send_all(struct outbox *outbox, int64_t now_us)
{
    if (outbox->borrowed.size) {
        struct iovec run = { (void *)outbox->borrowed.at, outbox->borrowed.size };
        outbox->borrowed = span_skip(outbox->borrowed, outbox->write(outbox->context, &run, 1));
        if (outbox->borrowed.size) {
            own_borrowed(outbox);
            return OUTBOX_BLOCKED;
        }
    }
    while (outbox->ready.segments.head) {
        enum outbox_state state = send_segment(outbox, outbox->ready.segments.head->data, now_us);
        if (state != OUTBOX_EMPTY)
            return state;
        pop_segment(&outbox->ready);
    }
    return outbox_swap_size(outbox) ? OUTBOX_SWAPPING : OUTBOX_EMPTY;
}

void outbox_send(struct outbox *outbox, int64_t now_us)
{
    outbox->wake_us = NEVER;
    outbox->state = send_all(outbox, now_us);
}
