#include "decoder/wire/frame.h"

enum frame_status frame_find_first_packet(struct span input, struct frame *frame)
{
    /* A valid length starts with a zero byte, so most other protocols are told at once. */
    if (input.size > 0 && input.at[0] != 0)
        return FRAME_INVALID;
    if (input.size < FIRST_PACKET_HEADER_SIZE)
        return FRAME_INCOMPLETE;
    uint32_t length = load_u32(input.at);
    if (length < FIRST_PACKET_LENGTH_MIN || length > FIRST_PACKET_LENGTH_MAX)
        return FRAME_INVALID;
    *frame = (struct frame){ FRAME_FIRST_PACKET, FIRST_PACKET_HEADER_SIZE, length,
                             span_first(input, length) };
    return frame_is_whole(frame) ? FRAME_FOUND : FRAME_INCOMPLETE;
}

size_t frame_start(GByteArray *out, uint8_t type)
{
    put_u8(out, type);
    size_t start = out->len;
    put_u32(out, 0);
    return start;
}

void frame_finish(GByteArray *out, size_t start)
{
    uint32_t length = GUINT32_TO_BE((uint32_t)(out->len - start));
    memcpy(out->data + start, &length, sizeof length);
}

struct span frame_error_field(const struct frame *error, enum error_field tag)
{
    struct cursor cursor = { .rest = frame_body(error) };
    for (struct span field; (field = cursor_string(&cursor)).size;) {
        if (field.at[0] == tag)
            return span_skip(field, 1);
    }
    return span_of_text("");
}

void frame_put_fatal(GByteArray *out, const char *sqlstate, const char *message)
{
    const struct {
        uint8_t tag;
        const char *text;
    } parts[] = { { 'S', "FATAL" }, { 'V', "FATAL" }, { 'C', sqlstate }, { 'M', message } };

    size_t start = frame_start(out, FRAME_ERROR);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        put_u8(out, parts[i].tag);
        put_string(out, span_of_text(parts[i].text));
    }
    put_u8(out, 0);
    frame_finish(out, start);
}
