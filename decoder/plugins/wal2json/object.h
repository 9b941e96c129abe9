/* object.h: reads one JSON object of wal2json: an event of format 2, or a change of format 1 or the
 * start of its transaction. The two formats' names do not clash, and unknown ones are passed over.
 *
 * Rows go to the context's named lists. Numbers keep their digits. */
#pragma once

#include "decoder/plugins/named.h"

/* The text of each member. One that is missing or null is absent, and a Boolean is "t" or "f". */
struct wal2json_object {
    struct span action;
    struct span kind;
    struct span xid;
    struct span timestamp;
    struct span lsn;
    struct span nextlsn;
    struct span schema;
    struct span table;
    struct span transactional;
    struct span prefix;
    struct span content;
};

/* Reads `json`, followed by `ending`. Returns whether that is one well-formed object. */
bool wal2json_read_object(struct context *context, struct span json, const char *ending,
                          struct wal2json_object *object);
