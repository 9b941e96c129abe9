#include "proxy/witness/follower.h"

void follower_init(struct follower *follower, struct watch *watch, struct observer *observer)
{
    *follower = (struct follower){ .watch = watch, .observer = observer };
    session_init(&follower->session);
}

void follower_clear(struct follower *follower)
{
    session_clear(&follower->session);
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        g_clear_pointer(&follower->halves[side].start, g_byte_array_unref);
}

/* Returns the size of the message at the start of `input`, or 0 if more of it is needed. */
static size_t read_message(struct follower *follower, enum side from, struct span input,
                           int64_t unix_us)
{
    struct session *session = &follower->session;
    struct frame frame;
    enum frame_status status =
        (session->phase == PHASE_OPENING ? frame_find_first_packet : frame_find)(input, &frame);
    if (status != FRAME_FOUND)
        return status == FRAME_INVALID ? SIZE_MAX : 0;
    struct wal_event event;
    if (!session_must_read(session, from, &frame))
        session_peek(session, from, &frame, &event);
    else if (frame_is_whole(&frame))
        session_read(session, from, &frame, &event);
    else
        return 0;
    do {
        if (follower->watch)
            watch_message(follower->watch, session, &frame, &event, unix_us);
        if (follower->observer)
            observer_message(follower->observer, session, &frame, &event, unix_us);
    } while (event.is_bundled && stream_read_next(session->stream, &event));
    return frame.size;
}

void follower_take(struct follower *follower, enum side from, struct span bytes, int64_t unix_us)
{
    struct follower_half *half = &follower->halves[from];
    /* Until the server has heard from the client, only the proxy can be speaking. */
    if (from == SIDE_SERVER && follower->session.phase == PHASE_OPENING)
        return;
    g_autoptr(GByteArray) joined = g_steal_pointer(&half->start);
    if (joined) {
        put_span(joined, bytes);
        bytes = span_of_array(joined);
    }
    while (bytes.size &&
           (half->to_skip || (half->to_skip = read_message(follower, from, bytes, unix_us)))) {
        size_t skipped = MIN(half->to_skip, bytes.size);
        half->to_skip -= skipped;
        bytes = span_skip(bytes, skipped);
    }
    if (joined && bytes.size == joined->len)
        half->start = g_steal_pointer(&joined);
    else if (bytes.size)
        put_span(half->start = g_byte_array_new(), bytes);
}
