/* bytes.h: borrowed byte ranges, and the one way to read and write big-endian wire values.
 *
 * - A span never owns its bytes. A span whose `at` is NULL is absent, which differs from empty.
 * - After one short read every later read of a cursor fails too and yields zero, so a parser checks
 *   `failed` once, before it uses any value. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *at;
    size_t size;
};

/* The arguments for a "%.*s" conversion. */
#define SPAN_FORMAT(span) (int)(span).size, (const char *)(span).at

static inline struct span span_of_text(const char *text)
{
    return (struct span){ (const uint8_t *)text, text ? strlen(text) : 0 };
}

static inline struct span span_of_array(const GByteArray *array)
{
    return (struct span){ array->data, array->len };
}

static inline struct span span_of_string(const GString *string)
{
    return (struct span){ (const uint8_t *)string->str, string->len };
}

static inline struct span span_of_bytes(GBytes *bytes)
{
    return (struct span){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

static inline struct span span_first(struct span span, size_t size)
{
    return (struct span){ span.at, MIN(size, span.size) };
}

static inline struct span span_skip(struct span span, size_t size)
{
    size = MIN(size, span.size);
    return size ? (struct span){ span.at + size, span.size - size } : span;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.at, b.at, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of_text(text));
}

static inline bool span_starts_with(struct span span, const char *text)
{
    return span_is(span_first(span, strlen(text)), text);
}

/* Returns a NUL-terminated copy, or NULL for an absent span. */
static inline char *span_dup(struct span span)
{
    return g_strndup((const char *)span.at, span.size);
}

static inline uint32_t load_u32(const uint8_t *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_BE(value);
}

struct cursor {
    struct span rest;
    bool failed;
};

static inline struct span cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor->rest.size) {
        cursor->failed = true;
        return (struct span){ 0 };
    }
    struct span taken = { cursor->rest.at, size };
    cursor->rest = span_skip(cursor->rest, size);
    return taken;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    struct span bytes = cursor_take(cursor, 1);
    return bytes.at ? bytes.at[0] : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    struct span bytes = cursor_take(cursor, 2);
    return bytes.at ? (uint16_t)(bytes.at[0] << 8 | bytes.at[1]) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    struct span bytes = cursor_take(cursor, 4);
    return bytes.at ? load_u32(bytes.at) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    struct span bytes = cursor_take(cursor, 8);
    return bytes.at ? (uint64_t)load_u32(bytes.at) << 32 | load_u32(bytes.at + 4) : 0;
}

/* Reads up to and past the next `last`, which the span leaves out. */
static inline struct span cursor_until(struct cursor *cursor, uint8_t last)
{
    const uint8_t *end =
        cursor->rest.size ? memchr(cursor->rest.at, last, cursor->rest.size) : NULL;
    size_t size = end ? (size_t)(end - cursor->rest.at) : 0;
    cursor->failed |= !end;
    return span_first(cursor_take(cursor, size + 1), size);
}

/* Reads a NUL-terminated string. The span leaves the NUL out, but it is there in memory. */
static inline struct span cursor_string(struct cursor *cursor)
{
    return cursor_until(cursor, 0);
}

/* Reads `text` if it comes next, and otherwise nothing. */
static inline bool cursor_accept(struct cursor *cursor, const char *text)
{
    bool found = !cursor->failed && span_starts_with(cursor->rest, text);
    if (found)
        cursor_take(cursor, strlen(text));
    return found;
}

/* Reads from 1 to 18 decimal digits. */
static inline uint64_t cursor_decimal(struct cursor *cursor)
{
    uint64_t number = 0;
    size_t size = 0;
    while (size < MIN(cursor->rest.size, 18) && g_ascii_isdigit(cursor->rest.at[size]))
        number = number * 10 + (uint64_t)(cursor->rest.at[size++] - '0');
    cursor->failed |= size == 0;
    return cursor_take(cursor, size).at ? number : 0;
}

static inline struct span cursor_rest(struct cursor *cursor)
{
    return cursor_take(cursor, cursor->rest.size);
}

static inline void put_span(GByteArray *out, struct span bytes)
{
    if (bytes.size)
        g_byte_array_append(out, bytes.at, (guint)bytes.size);
}

static inline void put_u8(GByteArray *out, uint8_t value)
{
    g_byte_array_append(out, &value, sizeof value);
}

static inline void put_u16(GByteArray *out, uint16_t value)
{
    value = GUINT16_TO_BE(value);
    g_byte_array_append(out, (const uint8_t *)&value, sizeof value);
}

static inline void put_u32(GByteArray *out, uint32_t value)
{
    value = GUINT32_TO_BE(value);
    g_byte_array_append(out, (const uint8_t *)&value, sizeof value);
}

static inline void put_u64(GByteArray *out, uint64_t value)
{
    value = GUINT64_TO_BE(value);
    g_byte_array_append(out, (const uint8_t *)&value, sizeof value);
}

static inline void put_string(GByteArray *out, struct span text)
{
    put_span(out, text);
    put_u8(out, 0);
}

/* Lengthens `out` by `size` bytes for the caller to fill. Inline, since printing is mostly this. */
static inline char *append_space(GString *out, size_t size)
{
    if (G_LIKELY(out->len + size < out->allocated_len))
        out->str[out->len += size] = '\0';
    else
        g_string_set_size(out, out->len + size);
    return out->str + out->len - size;
}

static inline void append_span(GString *out, struct span text)
{
    if (text.size)
        memcpy(append_space(out, text.size), text.at, text.size);
}
