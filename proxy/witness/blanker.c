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

static bool announces_secret(const char *recent, size_t last)
{
    /* "sslpassword=" and "PGPASSWORD=" are no words of their own. */
    bool is_word = !is_name_character(recent[0]) && !is_name_character(recent[last]) &&
                   !strchr(",)", recent[last]);
    return (memcmp(recent + 1, "password", last - 1) == 0 && (is_word || recent[last] == '=')) ||
           memcmp(recent + last - 2, "://", 3) == 0;
}

/* Of a START_REPLICATION, only the rest of that option's value goes. */
static uint8_t blank_secret_byte(struct blanker_half *half, uint8_t byte)
{
    bool is_syntax = half->starts_stream && (!half->in_quotes || byte == '\'');
    half->in_secret = byte && !(is_syntax && (byte == ',' || byte == ')'));
    return byte && !is_syntax ? '*' : byte;
}

static void blank_query_text(struct blanker *blanker, uint8_t *bytes, size_t size)
{
    struct blanker_half *half = &blanker->halves[SIDE_CLIENT];
    char *recent = half->recent;
    const size_t last = sizeof half->recent - 1;
    for (size_t i = 0; i < size; i++) {
        half->in_quotes ^= bytes[i] == '\'';
        memmove(recent, recent + 1, last);
        recent[last] = g_ascii_tolower((char)bytes[i]);
        if (half->header[0] == FRAME_QUERY && half->offset + i == FRAME_HEADER_SIZE + last)
            half->starts_stream = memcmp(recent, "start_repl", sizeof half->recent) == 0;
        if (half->in_secret)
            bytes[i] = blank_secret_byte(half, bytes[i]);
        else
            half->in_secret = announces_secret(recent, last);
        blanker->has_had_secret |= half->in_secret;
    }
}

/* The severity and the SQLSTATE stay. */
static void blank_error_text(struct blanker_half *half, uint8_t *bytes, size_t size)
{
    for (uint8_t *at = bytes; at < bytes + size; at++) {
        if (!half->field || !*at)
            half->field = *at;
        else if (!strchr("SVC", half->field))
            *at = '*';
    }
}

static void blank_text(struct blanker *blanker, enum side from, uint8_t *bytes, size_t size)
{
    struct blanker_half *half = &blanker->halves[from];
    uint8_t type = half->header[0];
    if (from == SIDE_CLIENT && (type == FRAME_QUERY || type == FRAME_PARSE))
        blank_query_text(blanker, bytes, size);
    else if (from == SIDE_SERVER && half->may_quote_secret &&
             (type == FRAME_ERROR || type == FRAME_NOTICE))
        blank_error_text(half, bytes, size);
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
    if (half->offset >= FRAME_HEADER_SIZE)
        blank_text(blanker, from, bytes, size);
    else
        half->may_quote_secret = blanker->has_had_secret;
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
