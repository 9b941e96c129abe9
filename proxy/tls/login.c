#include "proxy/tls/login.h"

enum {
    OPENING_SIZE_MAX = 32 << 10, /* no server says more, so no more is held to find out */
    MECHANISM_SIZE_MAX = 21,     /* as SASL limits it, and a NUL */
};

static bool binds(struct span mechanism)
{
    return mechanism.size > 5 && span_is(span_skip(mechanism, mechanism.size - 5), "-PLUS");
}

static bool offers_binding(const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    if (frame->type != FRAME_AUTHENTICATION || cursor_u32(&cursor) != AUTHENTICATION_SASL)
        return false;
    for (struct span mechanism; (mechanism = cursor_string(&cursor)).size;) {
        if (binds(mechanism))
            return true;
    }
    return false;
}

enum server_opening login_judge_opening(struct span heard, struct frame *frame)
{
    for (struct span rest = heard;; rest = span_skip(rest, frame->size)) {
        enum frame_status status = frame_find(rest, frame);
        if (status == FRAME_INVALID)
            return OPENING_OTHER;
        if (status == FRAME_INCOMPLETE || !frame_is_whole(frame))
            return heard.size < OPENING_SIZE_MAX ? OPENING_INCOMPLETE : OPENING_OTHER;
        if (frame->type == FRAME_ERROR &&
            span_is(frame_error_field(frame, ERROR_FIELD_CODE), "28000"))
            return OPENING_REJECTS;
        if (frame->type != FRAME_NEGOTIATE_VERSION)
            return offers_binding(frame) ? OPENING_OFFERS_BINDING : OPENING_OTHER;
    }
}

GByteArray *login_withhold_binding(struct span heard, const struct frame *offer)
{
    size_t before = (size_t)(offer->bytes.at - heard.at);
    struct cursor cursor = { .rest = frame_body(offer) };
    GByteArray *out = g_byte_array_new();
    put_span(out, span_first(heard, before));
    size_t start = frame_start(out, offer->type);
    put_u32(out, cursor_u32(&cursor));
    for (struct span mechanism; (mechanism = cursor_string(&cursor)).size;) {
        if (!binds(mechanism))
            put_string(out, mechanism);
    }
    put_u8(out, 0);
    frame_finish(out, start);
    put_span(out, span_skip(heard, before + offer->size));
    return out;
}

enum client_choice login_judge_choice(struct span heard)
{
    if (heard.size && heard.at[0] != FRAME_PASSWORD)
        return CHOICE_OTHER;
    struct cursor cursor = { .rest = span_skip(heard, FRAME_HEADER_SIZE) };
    struct span mechanism = cursor_string(&cursor);
    if (cursor.failed)
        return cursor.rest.size < MECHANISM_SIZE_MAX ? CHOICE_INCOMPLETE : CHOICE_OTHER;
    return binds(mechanism) ? CHOICE_BINDS : CHOICE_OTHER;
}
