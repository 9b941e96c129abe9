#include "proxy/witness/blanker.h"

#include "decoder/wire/startup.h"

enum { AFTER_CODE = FRAME_HEADER_SIZE + 4 };

static size_t message_size(const struct blanker_half *half)
{
    return MAX((size_t)load_u32(half->header + 1) + 1, FRAME_HEADER_SIZE);
}

static uint32_t code_of(const struct blanker_half *half)
{
    return load_u32(half->header + FRAME_HEADER_SIZE);
}

/* Returns the offset from which the message is secret, or SIZE_MAX. */
static size_t secret_start(const struct blanker_half *half, enum side from)
{
    uint8_t type = half->header[0];
    if (from == SIDE_CLIENT && type == FRAME_FIRST_PACKET)
        return code_of(half) == CANCEL_CODE ? AFTER_CODE + 4 : SIZE_MAX;
    if (from == SIDE_CLIENT)
        return type == FRAME_PASSWORD ? FRAME_HEADER_SIZE : SIZE_MAX;
    bool is_challenge = type == FRAME_AUTHENTICATION && code_of(half) != AUTHENTICATION_SASL;
    return is_challenge || type == FRAME_BACKEND_KEY ? AFTER_CODE : SIZE_MAX;
}

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '"';
}

static void blank_query_text(struct blanker_half *half, uint8_t *bytes, size_t size)
{
    char *recent = half->recent;
    const size_t last = sizeof half->recent - 1;
    for (uint8_t *at = bytes; at < bytes + size; at++) {
        half->in_secret &= *at != 0;
        if (half->in_secret) {
            *at = '*';
            continue;
        }
        memmove(recent, recent + 1, last);
        recent[last] = g_ascii_tolower((char)*at);
        bool after_word = memcmp(recent + 1, "password", last - 1) == 0 &&
                          !is_name_character(recent[0]) && !is_name_character(recent[last]) &&
                          !strchr(",)", recent[last]);
        half->in_secret = after_word || memcmp(recent + last - 2, "://", 3) == 0;
    }
}

static void finish_message(struct blanker *blanker, enum side from)
{
    struct blanker_half *half = &blanker->halves[from];
    if (from == SIDE_CLIENT && !blanker->has_started) {
        bool asks = code_of(half) == SSL_REQUEST_CODE || code_of(half) == GSS_REQUEST_CODE;
        blanker->answers_due += asks;
        blanker->has_started = !asks;
    }
    *half = (struct blanker_half){ 0 };
}

/* Takes one byte of a header, or as much of a body as there is. Returns how much that was. */
static size_t step(struct blanker *blanker, enum side from, uint8_t *bytes, size_t size)
{
    struct blanker_half *half = &blanker->halves[from];
    if (from == SIDE_CLIENT && !blanker->has_started && half->offset == 0)
        half->offset = 1;
    if (half->offset < sizeof half->header) {
        half->header[half->offset] = *bytes;
        size = 1;
    } else {
        size = MIN(size, message_size(half) - half->offset);
    }
    size_t secret = secret_start(half, from);
    size_t kept = secret - MIN(secret, half->offset);
    if (kept < size)
        memset(bytes + kept, 0, size - kept);
    bool is_query = half->header[0] == FRAME_QUERY || half->header[0] == FRAME_PARSE;
    if (from == SIDE_CLIENT && is_query && half->offset >= FRAME_HEADER_SIZE)
        blank_query_text(half, bytes, size);
    half->offset += size;
    if (half->offset >= FRAME_HEADER_SIZE && half->offset == message_size(half))
        finish_message(blanker, from);
    return size;
}

void blanker_apply(struct blanker *blanker, enum side from, uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        bool is_answer = from == SIDE_SERVER && blanker->answers_due;
        blanker->answers_due -= is_answer;
        if (is_answer && bytes[done] != FRAME_ERROR)
            done++;
        else
            done += step(blanker, from, bytes + done, size - done);
    }
}
