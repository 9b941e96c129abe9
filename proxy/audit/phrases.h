/* phrases.h: how findings and diagnoses tell commits and messages, and name them. */
#pragma once

#include "base/units.h"
#include "decoder/events/event.h"
#include "decoder/events/scalars.h"

/* The record that ends a transaction. An ACK or a start past `position` releases it for good. */
struct commit {
    uint64_t position;
    uint32_t xid;
};

/* A message, kept so that it can be named later. */
struct mention {
    enum event_type type; /* EVENT_OTHER if there has been none */
    uint64_t lsn;
    GString *table;
};

/* The commit that an event is, or announces. Its position is 0 if there is none. */
struct commit commit_made_by(const struct wal_event *event);
struct commit commit_announced_by(const struct wal_event *event);

struct phrase {
    char text[200];
};

/* Gives "transaction 741 (commit at 0/1A2B4F0)". */
struct phrase commit_phrase(struct commit commit);

void mention_set(struct mention *mention, const struct wal_event *event);

/* Gives "insert on public.items at 0/1A2B3C8". */
struct phrase mention_phrase(const struct mention *mention);

/* A duration, to the millisecond. */
static inline struct duration_text time_phrase(int64_t duration_us)
{
    return duration_text((duration_us + 500) / 1000 * 1000);
}

static inline bool asks_for_reply(const struct wal_event *event)
{
    return types_include(EVENTS(KEEPALIVE) | EVENTS(ACK), event->type) &&
           (event->flags & EVENT_FLAG_REPLY);
}
