/* context.h: what a logical stream has said so far that later messages rely on: the tables that
 * were described, and the transaction or stream block that is open.
 *
 * It also lends events their arrays, so that reading a message allocates nothing. Memory is taken
 * only for a table whose description is new or has changed. */
#pragma once

#include "decoder/events/event.h"

struct context {
    const struct context *parent; /* supplies the tables that this one lacks */
    GHashTable *relations;
    uint32_t xid;
    bool in_block;
    bool in_prepared;
    GString *gid;
    GArray *old_values; /* of struct value */
    GArray *new_values;
    GArray *columns; /* of struct column */
    GArray *tables;  /* of struct table_ref */
};

/* With a `parent`, starts where that one stands and never changes it. */
void context_init(struct context *context, const struct context *parent);
void context_clear(struct context *context);

const struct relation *context_find_relation(const struct context *context, uint32_t oid);

/* Stores a copy of `relation` in place of any earlier one with its oid, and returns the copy. */
const struct relation *context_describe(struct context *context, const struct relation *relation);

/* Gives a row event its table, and any event the transaction that it stands in. */
void context_annotate(const struct context *context, struct wal_event *event);

/* Notes the transaction or block that `event` opens or closes. */
void context_advance(struct context *context, const struct wal_event *event);
