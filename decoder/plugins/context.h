/* context.h: what a logical stream has said so far that later messages rely on: the tables that
 * were described, and the transaction or stream block that is open.
 *
 * It also lends events their arrays, so that reading a message allocates nothing. Memory is taken
 * only for a table whose description is new or has changed. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/plugins/encoding.h"
#include "decoder/values/binary.h"

struct context {
    const struct context *parent; /* supplies the tables that this one lacks */
    GHashTable *relations;
    uint32_t xid;
    bool in_block;
    bool in_prepared;
    bool block_unknown; /* the stream was joined half way, so a block may be open */
    GString *gid;
    GTimeZone *zone;     /* of the connection; NULL is UTC */
    const char *charset; /* of the database: see encoding.h */

    event_types unsent; /* what the plugin has shown that it leaves out in this format */

    /* What the start of a wal2json transaction says about its end. */
    uint64_t announced_end_lsn;
    int64_t announced_time;

    /* The rest lasts for one event. */
    struct span unread;    /* the part of the payload that holds further events */
    size_t text_allowance; /* how much more text binary values may become */
    struct scratch scratch;
    GString *text;
    GByteArray *binary;
    GArray *named[2];   /* of struct named_value */
    GArray *old_values; /* of struct value */
    GArray *new_values;
    GArray *columns; /* of struct column */
    GArray *tables;  /* of struct table_ref */
};

/* With a `parent`, starts where that one stands and never changes it. */
void context_init(struct context *context, const struct context *parent);
void context_clear(struct context *context);

/* Takes back what was lent to the last event. */
void context_start_event(struct context *context, size_t payload_size);

/* Takes the name that a server reports. One that this machine does not know counts as UTC. */
void context_set_zone(struct context *context, const char *name);

/* Returns the value as text if that is known for its type, and otherwise as it is. */
struct value context_value_of_binary(struct context *context, uint32_t type_oid, struct span bytes);

/* Tries a plugin's parser on a context of its own. */
bool context_can_parse(const char *(*parse)(struct context *, struct span, struct wal_event *),
                       struct span payload);

const struct relation *context_find_relation(const struct context *context, uint32_t oid);

/* Stores a copy of `relation` in place of any earlier one with its oid, and returns the copy. */
const struct relation *context_describe(struct context *context, const struct relation *relation);

/* Gives a row event its table, and any event the transaction that it stands in. */
void context_annotate(const struct context *context, struct wal_event *event);

/* Notes the transaction or block that `event` opens or closes. */
void context_advance(struct context *context, const struct wal_event *event);
