#include "decoder/plugins/decoderbufs/column.h"

#include "decoder/events/scalars.h"

#include <math.h>

static uint64_t bits_of_double(double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint32_t bits_of_float(float number)
{
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* The plugin moves the epoch with arithmetic that wraps, so that undoing it restores a date's
 * infinities too. */
static void put_int32(GByteArray *out, uint32_t type, int32_t number)
{
    enum { DAYS_FROM_1970_TO_2000 = 10957 };
    if (type == TYPE_INT2 && number == (int16_t)number)
        put_u16(out, (uint16_t)number);
    else
        put_u32(out, (uint32_t)number - (type == TYPE_DATE ? DAYS_FROM_1970_TO_2000 : 0));
}

static void put_int64(GByteArray *out, uint32_t type, int64_t number)
{
    bool has_epoch = (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ) && number != INT64_MIN &&
                     number != INT64_MAX;
    if (type == TYPE_OID)
        put_u32(out, (uint32_t)number);
    else
        put_u64(out, (uint64_t)(has_epoch ? timestamp_from_unix(number) : number));
}

/* A time with a zone is sent as microseconds in UTC, which can lie a day before or after. */
static void put_double(GByteArray *out, uint32_t type, double number)
{
    if (type != TYPE_TIMETZ || !(fabs(number) < 2.0 * G_TIME_SPAN_DAY)) {
        put_u64(out, bits_of_double(number));
        return;
    }
    int64_t time = (int64_t)number;
    bool is_in_day = time >= 0 && time <= G_TIME_SPAN_DAY;
    put_u64(out, (uint64_t)(is_in_day ? time : (time + 2 * G_TIME_SPAN_DAY) % G_TIME_SPAN_DAY));
    put_u32(out, 0);
}

/* Puts a number in PostgreSQL's binary form. */
static void put_binary(GByteArray *out, uint32_t type, const Dbufs__Column *column)
{
    switch (column->value_case) {
    case DBUFS__COLUMN__VALUE_AS_INT32:
        put_int32(out, type, column->as_int32);
        break;
    case DBUFS__COLUMN__VALUE_AS_INT64:
        put_int64(out, type, column->as_int64);
        break;
    case DBUFS__COLUMN__VALUE_AS_FLOAT:
        put_u32(out, bits_of_float(column->as_float));
        break;
    case DBUFS__COLUMN__VALUE_AS_DOUBLE:
        put_double(out, type, column->as_double);
        break;
    case DBUFS__COLUMN__VALUE_AS_POINT:
        put_u64(out, bits_of_double(column->as_point->x));
        put_u64(out, bits_of_double(column->as_point->y));
        break;
    default:
        put_u8(out, column->as_bool != 0);
    }
}

struct value decoderbufs_value(struct context *context, const Dbufs__Column *column)
{
    uint32_t type = (uint32_t)column->type_oid;
    switch (column->value_case) {
    case DBUFS__COLUMN__VALUE__NOT_SET:
        return (struct value){ .kind = VALUE_NULL };
    case DBUFS__COLUMN__VALUE_UNCHANGED:
        return (struct value){ .kind = VALUE_UNCHANGED };
    case DBUFS__COLUMN__VALUE_AS_STRING:
        return (struct value){ VALUE_TEXT, span_of_data(column->as_string) };
    case DBUFS__COLUMN__VALUE_AS_BYTES:
        if (type != TYPE_BYTEA)
            return (struct value){ VALUE_TEXT, span_of_data(column->as_bytes) };
        return context_value_of_binary(context, type, span_of_data(column->as_bytes));
    default:
        put_binary(g_byte_array_set_size(context->binary, 0), type, column);
        return context_value_of_binary(
            context, type, scratch_copy(&context->scratch, span_of_array(context->binary)));
    }
}

/* Returns whether the text suits the field. */
static bool set_number(Dbufs__Column *column, const char *text)
{
    char *end = NULL;
    double real = g_ascii_strtod(text, &end);
    gint64 integer = 0;
    switch (column->value_case) {
    case DBUFS__COLUMN__VALUE_AS_INT32:
        if (!g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &integer, NULL))
            return false;
        column->as_int32 = (int32_t)integer;
        return true;
    case DBUFS__COLUMN__VALUE_AS_INT64:
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &column->as_int64, NULL);
    case DBUFS__COLUMN__VALUE_AS_FLOAT:
        column->as_float = (float)real;
        return *text && !*end;
    case DBUFS__COLUMN__VALUE_AS_DOUBLE:
        column->as_double = real;
        return *text && !*end;
    case DBUFS__COLUMN__VALUE_AS_BOOL:
        column->as_bool = *text == 't';
        return strcmp(text, "t") == 0 || strcmp(text, "f") == 0;
    default:
        return false;
    }
}

void decoderbufs_set_value(Dbufs__Column *column, const struct value *value)
{
    g_autofree char *text = span_dup(value->bytes);
    if (value->kind == VALUE_NULL) {
        column->value_case = DBUFS__COLUMN__VALUE__NOT_SET;
    } else if (!set_number(column, text)) {
        if (column->value_case != DBUFS__COLUMN__VALUE_AS_BYTES || column->type_oid == TYPE_BYTEA)
            column->value_case = DBUFS__COLUMN__VALUE_AS_STRING;
        /* The two fields share their place. */
        column->as_string = (ProtobufCBinaryData){ value->bytes.size, (uint8_t *)value->bytes.at };
    }
}
