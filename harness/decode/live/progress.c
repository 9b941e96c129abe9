#include "harness/decode/live/progress.h"

#define ENDINGS (EVENTS_SETTLING | EVENTS(ROLLBACK_PREPARED))

bool event_completes(const struct wal_event *event)
{
    if (event->type == EVENT_MESSAGE)
        return !(event->flags & EVENT_FLAG_TRANSACTIONAL);
    return types_include(ENDINGS, event->type) && event->end_lsn;
}

uint64_t event_ack_position(const struct wal_event *event)
{
    return types_include(ENDINGS, event->type) && event->end_lsn ? event->end_lsn : event->lsn;
}

void progress_note(struct progress *progress, const struct wal_event *event)
{
    if (types_include(EVENTS_OPENING | EVENTS_CLOSING, event->type))
        progress->in_transaction = types_include(EVENTS_OPENING, event->type);
    if (!progress->in_transaction && (event->type == EVENT_KEEPALIVE || event_completes(event)))
        progress->complete = MAX(progress->complete, event_ack_position(event));
}

bool progress_would_pass(const struct progress *progress, const struct wal_event *event,
                         uint64_t until)
{
    if (progress->in_transaction || event->type == EVENT_KEEPALIVE)
        return false;
    /* These are where a record starts. The position of any other message may be where one ends. */
    uint64_t start = MAX(MAX(event->final_lsn, event->commit_lsn), event->prepare_lsn);
    if (types_include(EVENTS_OPENING, event->type))
        start = MAX(start, event->lsn);
    return start >= until || (!start && event->lsn > until);
}
