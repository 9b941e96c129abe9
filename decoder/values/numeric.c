/* A numeric is digits in base 10000. The first is worth 10000 to the power of the weight. */
#include "decoder/events/scalars.h"
#include "decoder/values/types.h"

enum {
    SIGN_PLUS = 0,
    SIGN_MINUS = 0x4000,
    SIGN_NAN = 0xC000,
    SIGN_INFINITY = 0xD000,
    SIGN_MINUS_INFINITY = 0xF000,
    SCALE_MAX = 0x3FFF,
    BASE = 10000,
    BASE_WIDTH = 4,
};

static void append_digit(struct conversion *conversion, struct span digits, int index, int width)
{
    struct cursor cursor = { .rest = span_skip(digits, 2 * (size_t)MAX(index, 0)) };
    uint16_t digit = index < 0 ? 0 : cursor_u16(&cursor);
    conversion_needs(conversion, digit < BASE);
    append_decimal(conversion->out, digit, width);
}

void convert_numeric(struct conversion *conversion)
{
    struct cursor *input = &conversion->input;
    GString *out = conversion->out;
    size_t count = cursor_u16(input);
    int weight = (int16_t)cursor_u16(input);
    uint16_t sign = cursor_u16(input);
    size_t scale = cursor_u16(input);
    struct span digits = cursor_take(input, 2 * count);
    if (sign == SIGN_NAN || sign == SIGN_INFINITY || sign == SIGN_MINUS_INFINITY) {
        g_string_append(out, sign == SIGN_NAN        ? "NaN"
                             : sign == SIGN_INFINITY ? "Infinity"
                                                     : "-Infinity");
        return;
    }
    size_t size = (size_t)MAX(weight, 0) * BASE_WIDTH + scale;
    if (!conversion_needs(conversion, (sign == SIGN_PLUS || sign == SIGN_MINUS) &&
                                          scale <= SCALE_MAX &&
                                          out->len + size <= conversion->size_max))
        return;

    if (sign == SIGN_MINUS)
        g_string_append_c(out, '-');
    if (weight < 0)
        g_string_append_c(out, '0');
    for (int i = 0; i <= weight; i++)
        append_digit(conversion, digits, i, i ? BASE_WIDTH : 1);
    if (scale == 0)
        return;
    size_t end = g_string_append_c(out, '.')->len + scale;
    for (int i = weight + 1; out->len < end; i++)
        append_digit(conversion, digits, i, BASE_WIDTH);
    g_string_truncate(out, end);
}
