#include "decoder/capture/conversation.h"

#include "decoder/capture/landmark.h"
#include "decoder/capture/remark.h"

enum { KEPT_SIZE_MAX = 1 << 20 };

struct conversation *conversation_new(struct audience *audience, const struct tcp_end ends[2])
{
    struct conversation *conversation = g_new0(struct conversation, 1);
    conversation->audience = audience;
    for (unsigned end = 0; end < 2; end++)
        conversation->speakers[end] = (struct speaker){ ends[end], .unread = g_byte_array_new() };
    session_init(&conversation->session);
    return conversation;
}

static enum side side_of(const struct conversation *conversation, unsigned end)
{
    return end == conversation->client ? SIDE_CLIENT : SIDE_SERVER;
}

static void identify(struct conversation *conversation, unsigned client)
{
    if (conversation->number)
        return;
    conversation->client = client;
    conversation->number = ++conversation->audience->connections;
}

static void open_stream(struct conversation *conversation)
{
    struct audience *audience = conversation->audience;
    audience->streams++;
    if (audience->plugin)
        stream_choose_plugin(conversation->session.stream, audience->plugin);
}

static bool head_is_enough(const struct conversation *conversation, enum side from,
                           const struct frame *frame)
{
    return conversation->audience->sink.takes_heads && frame->type == FRAME_COPY_DATA &&
           !session_must_read(&conversation->session, from, frame);
}

static void read_frame(struct conversation *conversation, enum side from, const struct frame *frame,
                       bool only_head)
{
    struct session *session = &conversation->session;
    bool was_streaming = session->stream != NULL;
    struct wal_event event;
    if (only_head)
        session_peek(session, from, frame, &event);
    else
        session_read(session, from, frame, &event);
    /* Keepalives look the same in physical replication, whose positions run ahead of the data. */
    bool is_physical = event.type == EVENT_RAW && event.wal_end > event.lsn && session->stream &&
                       session->stream->recognition == RECOGNITION_AT_ANY;
    if (session->kind != CONNECTION_LOGICAL || is_physical) {
        conversation->state = CONVERSATION_IGNORED;
        return;
    }
    if (session->stream && !was_streaming)
        open_stream(conversation);
    const struct capture_sink *sink = &conversation->audience->sink;
    do {
        sink->event(sink->context, conversation, frame, &event);
        remark_on_event(conversation, frame, &event);
    } while (event.is_bundled && stream_read_next(session->stream, &event));
}

static void lose_track(struct conversation *conversation, unsigned end)
{
    conversation->speakers[end].is_lost = true;
    conversation->is_partial = true;
    if (conversation->state != CONVERSATION_FOLLOWED)
        conversation->speakers[!end].is_lost = true;
    else if (conversation->session.stream && side_of(conversation, end) == SIDE_SERVER)
        stream_lose_track(conversation->session.stream);
}

/* Each step below deals with the start of `*input` and takes that off. It returns false if it needs
 * more. */

static bool step_frames(struct conversation *conversation, unsigned end, struct span *input)
{
    enum side from = side_of(conversation, end);
    struct frame frame;
    enum frame_status status = frame_find(*input, &frame);
    if (status == FRAME_INVALID) {
        remark_bad_frame(conversation, from, *input);
        lose_track(conversation, end);
        *input = span_skip(*input, 1);
        return true;
    }
    bool only_head = status == FRAME_FOUND && head_is_enough(conversation, from, &frame);
    if (status == FRAME_INCOMPLETE || !(only_head || frame_is_whole(&frame)))
        return false;
    read_frame(conversation, from, &frame, only_head);
    conversation->speakers[end].to_skip = frame.size - frame.bytes.size;
    *input = span_skip(*input, frame.size);
    return true;
}

static bool step_to_landmark(struct conversation *conversation, unsigned end, struct span *input)
{
    enum landmark landmark = landmark_seek(input);
    if (!landmark)
        return false;
    identify(conversation, landmark == LANDMARK_STREAM ? !end : end);
    if ((landmark == LANDMARK_STREAM) != (side_of(conversation, end) == SIDE_SERVER)) {
        *input = span_skip(*input, 1);
        return true;
    }
    conversation->state = CONVERSATION_FOLLOWED;
    conversation->speakers[end].is_lost = false;
    struct session *session = &conversation->session;
    if (landmark == LANDMARK_COMMAND) {
        session_join(session, PHASE_COMMANDS);
        conversation->speakers[!end].is_lost = false;
        g_byte_array_set_size(conversation->speakers[!end].unread, 0);
    } else if (!session->stream) {
        session_join(session, PHASE_STREAMING);
        open_stream(conversation);
        remark_joined(conversation);
    }
    return true;
}

static bool give_up_on_encryption(struct conversation *conversation, const char *how)
{
    remark_encrypted(conversation, how);
    conversation->state = CONVERSATION_IGNORED;
    return true;
}

static bool enter_tls(struct conversation *conversation)
{
    if (!conversation->audience->sink.record)
        return give_up_on_encryption(conversation, "TLS");
    conversation->state = CONVERSATION_ENCRYPTED;
    for (unsigned end = 0; end < 2; end++)
        records_lose_track(&conversation->records, end);
    return true;
}

static bool step_records(struct conversation *conversation, unsigned end, struct span *input)
{
    struct records *records = &conversation->records;
    bool was_stream = records->is_stream;
    enum record_kind kind = RECORD_UNKNOWN;
    if (!records_next(records, end, input, conversation->number, &kind))
        *input = span_skip(*input, input->size);
    if (kind == RECORD_UNKNOWN)
        return true;
    identify(conversation, records->client);
    struct audience *audience = conversation->audience;
    if (records->client != conversation->client)
        return true;
    audience->streams += !was_stream;
    audience->sink.record(audience->sink.context, conversation, side_of(conversation, end), kind);
    return true;
}

/* Only a greeting that names the protocol, or the usual port, shows that TLS carries PostgreSQL. */
static void note_tls(struct conversation *conversation, unsigned end, struct span input)
{
    static const char name[] = "\012postgresql";
    bool is_named =
        input.at[0] == TLS_HANDSHAKE_BYTE && memmem(input.at, input.size, name, strlen(name));
    bool is_server = conversation->speakers[end].end.port == POSTGRES_PORT;
    if (is_named || is_server || conversation->speakers[!end].end.port == POSTGRES_PORT) {
        identify(conversation, is_server ? !end : end);
    } else if (!conversation->audience->first_encrypted && !conversation->audience->sink.record) {
        conversation->audience->first_encrypted = conversation->place.packet;
    }
    if (conversation->number || conversation->audience->sink.record)
        enter_tls(conversation);
}

static bool step_opening(struct conversation *conversation, unsigned end, struct span *input)
{
    struct frame frame;
    enum frame_status status = frame_find_first_packet(*input, &frame);
    if (status == FRAME_INCOMPLETE &&
        (input->size < FIRST_PACKET_LENGTH_MIN || first_packet_kind(&frame) != PACKET_UNKNOWN))
        return false;
    enum first_packet kind = status == FRAME_FOUND ? first_packet_kind(&frame) : PACKET_UNKNOWN;
    if (kind == PACKET_UNKNOWN) {
        lose_track(conversation, end);
        return true;
    }
    identify(conversation, end);
    *input = span_skip(*input, frame.size);
    conversation->state = kind == PACKET_STARTUP  ? CONVERSATION_FOLLOWED
                          : kind == PACKET_CANCEL ? CONVERSATION_IGNORED
                                                  : CONVERSATION_NEGOTIATING;
    if (kind == PACKET_STARTUP)
        read_frame(conversation, SIDE_CLIENT, &frame, false);
    return true;
}

/* A client that goes on without an answer was answered outside the capture. */
static bool step_negotiation(struct conversation *conversation, unsigned end, struct span *input)
{
    conversation->state = CONVERSATION_UNKNOWN;
    uint8_t first = input->at[0];
    if (side_of(conversation, end) == SIDE_CLIENT)
        return first != TLS_HANDSHAKE_BYTE || enter_tls(conversation);
    *input = span_skip(*input, 1);
    if (first == 'S')
        return enter_tls(conversation);
    return first != 'G' || give_up_on_encryption(conversation, "GSSAPI");
}

static bool step(struct conversation *conversation, unsigned end, struct span *input)
{
    if (conversation->state == CONVERSATION_IGNORED)
        return false;
    if (conversation->state == CONVERSATION_ENCRYPTED)
        return step_records(conversation, end, input);
    if (conversation->speakers[end].is_lost)
        return step_to_landmark(conversation, end, input);
    if (conversation->state == CONVERSATION_FOLLOWED)
        return step_frames(conversation, end, input);
    if (conversation->state == CONVERSATION_NEGOTIATING)
        return step_negotiation(conversation, end, input);
    return step_opening(conversation, end, input);
}

static void read_data(struct conversation *conversation, unsigned end, struct span input)
{
    size_t skipped = MIN(conversation->speakers[end].to_skip, input.size);
    conversation->speakers[end].to_skip -= skipped;
    input = span_skip(input, skipped);
    GByteArray **unread = &conversation->speakers[end].unread;
    guint kept = (*unread)->len;
    if (kept) {
        put_span(*unread, input);
        input = span_of_array(*unread);
    }
    while (input.size && step(conversation, end, &input)) {
    }
    if (kept > KEPT_SIZE_MAX && input.size < kept) {
        GByteArray *outgrown = *unread;
        put_span(*unread = g_byte_array_new(), input);
        g_byte_array_unref(outgrown);
    } else if (kept) {
        g_byte_array_remove_range(*unread, 0, (*unread)->len - (guint)input.size);
    } else {
        put_span(*unread, input);
    }
}

static void skip_hole(struct conversation *conversation, unsigned end)
{
    g_byte_array_set_size(conversation->speakers[end].unread, 0);
    conversation->speakers[end].to_skip = 0;
    records_lose_track(&conversation->records, end);
    lose_track(conversation, end);
}

void conversation_see(struct conversation *conversation, unsigned end,
                      const struct segment *segment)
{
    const struct audience *audience = conversation->audience;
    if (!audience->sink.packet)
        return;
    signs_note(&conversation->speakers[end].signs, &conversation->speakers[!end].signs, segment,
               audience->now_us);
    audience->sink.packet(audience->sink.context, conversation);
}

void conversation_hear(struct conversation *conversation, const struct delivery *delivery)
{
    unsigned end = delivery->end;
    conversation->place = delivery->place;
    if (delivery->missed && conversation->number)
        remark_missed(conversation, side_of(conversation, end), delivery->missed);
    if (delivery->missed)
        skip_hole(conversation, end);
    if (!conversation->number && conversation->state != CONVERSATION_ENCRYPTED &&
        looks_like_tls(delivery->data)) {
        g_byte_array_set_size(conversation->speakers[end].unread, 0);
        g_byte_array_set_size(conversation->speakers[!end].unread, 0);
        note_tls(conversation, end, delivery->data);
    }

    read_data(conversation, end, delivery->data);
    if (conversation->state == CONVERSATION_IGNORED)
        return;

    if (delivery->cut_off && conversation->number)
        remark_cut_off(conversation, side_of(conversation, end), delivery->cut_off);
    else if (delivery->cut_off && !conversation->audience->first_cut_off)
        conversation->audience->first_cut_off = delivery->place.packet;
    if (delivery->cut_off)
        skip_hole(conversation, end);
    if (delivery->ending && !conversation->speakers[0].ending &&
        !conversation->speakers[1].ending) {
        conversation->closed_by = side_of(conversation, end);
        conversation->closed_at_us = conversation->place.unix_us;
    }
    conversation->speakers[end].ending |= delivery->ending;
}

bool conversation_is_over(const struct conversation *conversation)
{
    uint8_t first = conversation->speakers[0].ending;
    uint8_t second = conversation->speakers[1].ending;
    return conversation->state == CONVERSATION_IGNORED || (first && second) ||
           ((first | second) & SEGMENT_RST);
}

void conversation_close(struct conversation *conversation)
{
    for (unsigned end = 0; end < 2; end++) {
        const struct speaker *speaker = &conversation->speakers[end];
        if (conversation->state == CONVERSATION_FOLLOWED && speaker->unread->len &&
            !speaker->is_lost)
            remark_unfinished(conversation, side_of(conversation, end),
                              span_of_array(speaker->unread));
        g_byte_array_unref(speaker->unread);
    }
    const struct capture_sink *sink = &conversation->audience->sink;
    if (sink->close)
        sink->close(sink->context, conversation);
    session_clear(&conversation->session);
    g_free(conversation);
}
