/* binary.h: turns PostgreSQL's binary form of a built-in type into the text that the server gives.
 *
 * - The text is that of the default styles: ISO dates, "postgres" intervals, hex for bytea and the
 *   shortest exact floats.
 * - Nothing is guessed. Any other type is refused, as are bytes that no value of the type has. */
#pragma once

#include "decoder/bytes.h"

enum type_oid {
    TYPE_BOOL = 16,
    TYPE_BYTEA = 17,
    TYPE_CHAR = 18,
    TYPE_NAME = 19,
    TYPE_INT8 = 20,
    TYPE_INT2 = 21,
    TYPE_INT4 = 23,
    TYPE_TEXT = 25,
    TYPE_OID = 26,
    TYPE_JSON = 114,
    TYPE_POINT = 600,
    TYPE_CIDR = 650,
    TYPE_FLOAT4 = 700,
    TYPE_FLOAT8 = 701,
    TYPE_INET = 869,
    TYPE_BPCHAR = 1042,
    TYPE_VARCHAR = 1043,
    TYPE_DATE = 1082,
    TYPE_TIME = 1083,
    TYPE_TIMESTAMP = 1114,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_INTERVAL = 1186,
    TYPE_TIMETZ = 1266,
    TYPE_NUMERIC = 1700,
    TYPE_UUID = 2950,
    TYPE_JSONB = 3802,
};

/* A conversion under way. One that cannot be made sets `input.failed`. */
struct conversion {
    struct cursor input;
    GString *out;
    GTimeZone *zone; /* for timestamptz; NULL is UTC */
    size_t size_max; /* of `out`: a dozen bytes of numeric can ask for 147,000 digits */
};

/* Appends the text of all the input. On failure `out` may hold a part of it. */
bool binary_to_text(struct conversion *conversion, uint32_t type_oid);
