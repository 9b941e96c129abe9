/* column.h: between the typed values of decoderbufs and PostgreSQL's text forms. */
#pragma once

#include "decoder/plugins/context.h"
#include "decoder/plugins/decoderbufs/row.pb-c.h"

static inline struct span span_of_data(ProtobufCBinaryData data)
{
    return data.len ? (struct span){ data.data, data.len } : span_of_text("");
}

/* A value whose text cannot be known, such as money, comes in PostgreSQL's binary form. */
struct value decoderbufs_value(struct context *context, const Dbufs__Column *column);

/* An integer, a float or a Boolean keeps its field if the text is one too. Other text goes as it
 * is. The column then borrows from `value`. */
void decoderbufs_set_value(Dbufs__Column *column, const struct value *value);
