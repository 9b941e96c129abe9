/* The server prints the shortest decimal that lies strictly nearer to the value than to either of
 * its neighbours, and of those the nearest. The C library rounds and reads exactly, so it is found
 * by trying ever more digits. */
#include "decoder/events/scalars.h"
#include "decoder/values/types.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct format {
    int bits;
    int safe_digits; /* any decimal this short comes back from a normal value */
    int enough_digits;
    double normal_min;
};

static const struct format float4 = { FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG, FLT_MIN };
static const struct format float8 = { DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG, DBL_MIN };

struct decimal {
    uint64_t digits;
    int exponent; /* of the last digit */
};

static struct decimal round_to(double number, int digit_count)
{
    char text[40];
    snprintf(text, sizeof text, "%.*e", digit_count - 1, number);
    struct decimal decimal = { 0 };
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (g_ascii_isdigit(*at))
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    }
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (digit_count - 1);
    return decimal;
}

/* Half way between two values is an odd number of one more bit than they have, times a power of 2.
 * Fractions of that kind have more digits than are ever tried. */
static bool is_half_way(struct decimal decimal, const struct format *format)
{
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    uint64_t odd = decimal.digits >> __builtin_ctzll(decimal.digits);
    for (; decimal.exponent > 0 && odd >> format->bits == 0; decimal.exponent--)
        odd *= 5;
    return decimal.exponent == 0 && odd >> format->bits == 1;
}

static bool stands_for(struct decimal decimal, double number, const struct format *format)
{
    char text[40];
    snprintf(text, sizeof text, "%" G_GUINT64_FORMAT "e%d", decimal.digits, decimal.exponent);
    double read = format == &float4 ? strtof(text, NULL) : strtod(text, NULL);
    return read == number && !is_half_way(decimal, format);
}

static struct decimal shortest(double number, const struct format *format)
{
    /* Above a power of 2 values are twice as far apart, so rounding up can do where down cannot. */
    bool is_lopsided = frexp(number, &(int){ 0 }) == 0.5;
    int count = number < format->normal_min ? 1 : format->safe_digits;
    for (; count < format->enough_digits; count++) {
        struct decimal decimal = round_to(number, count);
        if (stands_for(decimal, number, format))
            return decimal;
        decimal.digits++;
        if (is_lopsided && stands_for(decimal, number, format))
            return decimal;
    }
    return round_to(number, count);
}

static void append_positive(GString *out, double number, const struct format *format)
{
    struct decimal decimal = shortest(number, format);
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    size_t start = out->len;
    append_decimal(out, decimal.digits, 1);
    int count = (int)(out->len - start);
    int magnitude = decimal.exponent + count - 1;
    if (magnitude < -4 || magnitude >= format->safe_digits) {
        if (count > 1)
            g_string_insert_c(out, (gssize)start + 1, '.');
        append_decimal(g_string_append(out, magnitude < 0 ? "e-" : "e+"), (uint64_t)abs(magnitude),
                       2);
    } else if (magnitude < 0) {
        g_string_insert_len(out, (gssize)start, "0.000", 1 - magnitude);
    } else if (decimal.exponent < 0) {
        g_string_insert_c(out, (gssize)start + magnitude + 1, '.');
    } else if (decimal.exponent > 0) {
        append_decimal(out, 0, decimal.exponent);
    }
}

static void append_float(GString *out, double number, const struct format *format)
{
    if (signbit(number) && !isnan(number))
        g_string_append_c(out, '-');
    if (isfinite(number) && number != 0)
        append_positive(out, fabs(number), format);
    else
        g_string_append(out, isnan(number) ? "NaN" : isinf(number) ? "Infinity" : "0");
}

void convert_float4(struct conversion *conversion)
{
    uint32_t bits = cursor_u32(&conversion->input);
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    append_float(conversion->out, number, &float4);
}

void convert_float8(struct conversion *conversion)
{
    uint64_t bits = cursor_u64(&conversion->input);
    double number = 0;
    memcpy(&number, &bits, sizeof number);
    append_float(conversion->out, number, &float8);
}
