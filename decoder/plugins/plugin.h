/* plugin.h: what the decoder needs to know about an output plugin.
 *
 * A plugin turns the payload of one XLogData into an event and back. It keeps what it must remember
 * between messages in the stream's context. */
#pragma once

#include "decoder/events/event.h"
#include "decoder/plugins/context.h"
#include "decoder/wire/command.h"

struct plugin {
    const char *name;
    event_types sends;
    /* Names and values in turn, ended by NULL, that make it send the most. May be NULL. */
    const char *const *best_options;
    /* Whether a whole payload looks like one of this plugin's. */
    bool (*recognises)(struct span payload);
    /* Returns NULL, or why the payload is malformed. A malformed one changes no state. If more
     * events follow in the payload, their part of it is left in the context's `unread`. */
    const char *(*parse)(struct context *context, struct span payload, struct wal_event *event);
    void (*encode)(const struct wal_event *event, GByteArray *out);

    /* Only for a plugin whose messages start with a tag: the event type that each announces, or
     * EVENT_RAW; and a way to fill in the FIELD_IN_HEAD fields that changes no state. */
    enum event_type (*classify)(uint8_t tag);
    void (*peek)(const struct context *context, struct span head, struct wal_event *event);

    /* Only for the others: whether a whole payload starts with a begin. */
    bool (*is_begin)(struct span payload);
};

extern const struct plugin plugin_pgoutput, plugin_test_decoding, plugin_wal2json,
    plugin_decoderbufs;

/* Ends with NULL. */
const char *const *plugin_names(void);

/* Each returns NULL for a plugin that the decoder does not know. */
const struct plugin *plugin_find(const char *name);
const struct plugin *plugin_recognise(struct span payload);

/* START_REPLICATION does not name the plugin, but pgoutput can be told by its options. */
const struct plugin *plugin_for_command(const struct command *start);
