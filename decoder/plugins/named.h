/* named.h: rows whose messages name their own table and columns, as those of every plugin but
 * pgoutput do.
 *
 * - A parser lists the values as it finds them, and named_finish makes the event's rows of them.
 * - These plugins do not say whether an old row is a key or the whole row, and most leave its NULLs
 *   out. So it always becomes `key`: the columns by which the row can be found. */
#pragma once

#include "decoder/plugins/context.h"

enum { NAMED_COLUMNS_MAX = 1664 }; /* PostgreSQL's limit for a tuple */

struct named_value {
    struct span name;
    uint32_t type_oid; /* 0 if it is not known */
    struct value value;
    struct span wire; /* where the value stands in the payload, with its quotes */
};

enum named_row { NAMED_OLD, NAMED_NEW };

/* Returns a row's value at `index`. The list grows by zeroed values to reach it; beyond the limit
 * the result is NULL. */
struct named_value *named_at(struct context *context, enum named_row row, size_t index);

/* For an event whose type, schema and table are set. Returns NULL, or what is wrong. */
const char *named_finish(struct context *context, struct wal_event *event);

/* Adds a table to a truncate. */
void named_add_table(struct context *context, struct wal_event *event, struct span schema,
                     struct span table);

/* Reads text between `quote`s, which are doubled inside it. */
struct span take_quoted_text(struct cursor *cursor, struct scratch *scratch, uint8_t quote);

/* Reads an SQL name, which is quoted unless it is plain. */
struct span take_sql_name(struct cursor *cursor, struct scratch *scratch);

/* Reads "schema.table". */
void take_table_name(struct cursor *cursor, struct scratch *scratch, struct span *schema,
                     struct span *table);

/* Appends the payload of a plugin that writes text, with the values that were set since it was read
 * in place of the old ones. NULL goes bare, as do a number and a Boolean in place of one. */
void named_encode_text(const struct wal_event *event, GByteArray *out,
                       void (*put_quoted)(GByteArray *out, struct span text,
                                          const struct sent_value *replaced));
