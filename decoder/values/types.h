/* types.h: the conversions of single types, which binary.c chooses from. */
#pragma once

#include "decoder/values/binary.h"

typedef void (*converter)(struct conversion *conversion);

void convert_float4(struct conversion *conversion);
void convert_float8(struct conversion *conversion);
void convert_numeric(struct conversion *conversion);

void convert_date(struct conversion *conversion);
void convert_time(struct conversion *conversion);
void convert_timetz(struct conversion *conversion);
void convert_timestamp(struct conversion *conversion);
void convert_timestamptz(struct conversion *conversion);
void convert_interval(struct conversion *conversion);

void convert_array(struct conversion *conversion, uint32_t element_oid, converter convert_element);

/* Fails the conversion unless `holds`. Returns whether it can go on. */
static inline bool conversion_needs(struct conversion *conversion, bool holds)
{
    conversion->input.failed |= !holds;
    return !conversion->input.failed;
}

/* Runs `convert`, which has to use up the input. */
static inline bool convert_whole(struct conversion *conversion, converter convert)
{
    convert(conversion);
    return conversion_needs(conversion, conversion->input.rest.size == 0 &&
                                            conversion->out->len <= conversion->size_max);
}
