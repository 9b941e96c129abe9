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
    /* The event type that each first byte of a payload announces; EVENT_RAW for the others. */
    enum event_type (*classify)(uint8_t tag);
    /* Fills in the FIELD_IN_HEAD fields from the start of a payload, and changes no state. */
    void (*peek)(const struct context *context, struct span head, struct wal_event *event);
    /* Returns NULL, or why the payload is malformed. A malformed one changes no state. */
    const char *(*parse)(struct context *context, struct span payload, struct wal_event *event);
    void (*encode)(const struct wal_event *event, GByteArray *out);
};

extern const struct plugin plugin_pgoutput;

/* Tells the plugin from the options of START_REPLICATION, which does not name it. Returns NULL for
 * one that the decoder does not know; its payloads are raw events. */
const struct plugin *plugin_for_command(const struct command *start);
