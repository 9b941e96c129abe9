#include "harness/decode/progress.h"

#define ENDINGS                                                                                    \
    (EVENTS_TXN_END | EVENTS(STREAM_COMMIT) | EVENTS(STREAM_PREPARE) | EVENTS(COMMIT_PREPARED) |   \
     EVENTS(ROLLBACK_PREPARED))
#define OPENINGS (EVENTS_TXN_START | EVENTS(STREAM_START))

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
    if (types_include(OPENINGS | EVENTS_TXN_END | EVENTS(STREAM_STOP), event->type))
        progress->in_transaction = types_include(OPENINGS, event->type);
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
    if (types_include(OPENINGS, event->type))
        start = MAX(start, event->lsn);
    return start >= until || (!start && event->lsn > until);
}
