/* printer.h: writes events to stdout, one a line, and knows whether they got there.
 *
 * - Lines gather in a buffer until it is flushed.
 * - After a write has failed, nothing more is written and every flush fails. */
#pragma once

#include "base/loop.h"
#include "base/status.h"
#include "decoder/events/event.h"

struct printer {
    GString *buffer;
    size_t written; /* of the buffer */
    event_types shown;
    bool as_text;
    bool with_times; /* of the packets of a capture */
    bool in_colour;
    bool is_file;
    int failure; /* an errno, or 0 */
};

void printer_init(struct printer *printer, bool as_text, event_types shown);
void printer_clear(struct printer *printer);

typedef struct printer Printer;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Printer, printer_clear)

void printer_add(struct printer *printer, const struct wal_event *event);

/* For an event of a capture, with its connection's number and its packet's time. */
void printer_add_captured(struct printer *printer, const struct wal_event *event,
                          unsigned connection, int64_t unix_us);

static inline bool printer_is_full(const struct printer *printer)
{
    return printer->buffer->len >= 64 << 10;
}

/* Each returns whether everything has been written. The second never blocks, and may be called
 * again after its deadline or a signal. */
bool printer_flush(struct printer *printer);
bool printer_flush_by(struct printer *printer, struct loop *loop, int64_t deadline_us);

/* Is false, with an error, if a write has failed. */
bool printer_check(const struct printer *printer, GError **error);
