/* Follows the positions that the two sides name. */
#include "proxy/diagnosis/observer.h"

/* A client may well stay a transaction or two behind on a quiet server. */
enum { COMMITS_UNCONFIRMED_MAX = 2 };

static void take_in_status(struct progress *progress, const struct wal_event *event, int64_t now_us)
{
    /* Where the capture starts mid-stream, the slot is where the client first says that it is. */
    if (!progress->status_us && event->flush && event->flush < progress->first_position &&
        progress->first_position == progress->first_data)
        progress->first_position = event->flush;
    if (event->flush > progress->flush && (progress->flush || progress->first_position)) {
        progress->lagging_us = 0;
        progress->commits_unconfirmed = 0;
        if (event->flush > progress_position(progress))
            progress->advanced_us = now_us;
    }
    progress->flush = MAX(progress->flush, event->flush);
    progress->status_us = now_us;

    /* The server goes by the write position of a client that reports no flush position. */
    uint64_t confirmed = event->flush ? event->flush : event->write;
    if (confirmed != progress->requests.position)
        progress->requests.confirmed = confirmed;
    else if (!progress->requests.until_us)
        progress->requests.until_us = now_us;
}

void progress_note_request(struct progress *progress, uint64_t position, int64_t delay_us,
                           bool is_reaction, int64_t now_us)
{
    bool is_settled = progress->requests.until_us && progress->requests.reactions < REACTIONS_MIN;
    if (is_reaction && progress->requests.since_us && !is_settled &&
        position == progress->requests.position) {
        progress->requests.reactions++;
        return;
    }
    progress->requests.since_us = progress->old_wal.since_us ? 0 : now_us;
    progress->requests.until_us = 0;
    progress->requests.delay_us = delay_us;
    progress->requests.position = position;
    progress->requests.reactions = 0;
}

/* A walsender reads from the slot's restart position, and its keepalives say how far it is. */
static void take_in_keepalive(struct progress *progress, uint64_t position, int64_t now_us)
{
    uint64_t furthest = MAX(progress->flush, progress->settled);
    if (!position || furthest - MIN(furthest, position) < FAR_BYTES) {
        progress->old_wal.since_us = 0;
        return;
    }
    if (!progress->old_wal.since_us)
        progress->old_wal.since_us = now_us;
    progress->old_wal.last_us = now_us;
    progress->old_wal.position = position;
    progress->old_wal.is_proven = progress->settled > position;
}

static void take_in_data(struct progress *progress, const struct wal_event *event)
{
    progress->old_wal.since_us = 0;
    progress->requests.since_us = 0;
    progress->first_data = progress->first_data ? progress->first_data : event->lsn;
    if (types_include(EVENTS_CHANGE, event->type)) {
        if (progress->first_change.type == EVENT_OTHER)
            mention_set(&progress->first_change, event);
        return;
    }
    if (types_include(EVENTS_OPENING | EVENTS_CLOSING, event->type))
        progress->in_txn = types_include(EVENTS_OPENING, event->type);
    struct commit made = commit_made_by(event);
    if (!progress->first_commit.position)
        progress->first_commit = made.position ? made : commit_announced_by(event);
    if (made.position) {
        progress->last_commit = made.position;
        progress->commits_unconfirmed += made.position >= progress->flush;
        progress->settled = MAX(progress->settled, MAX(event->lsn, event->end_lsn));
    }
}

void progress_take_in(struct progress *progress, const struct wal_event *event, int64_t now_us)
{
    if (event->type == EVENT_ACK) {
        take_in_status(progress, event, now_us);
        return;
    }
    progress->first_position = progress->first_position ? progress->first_position : event->lsn;
    if (event->type != EVENT_KEEPALIVE) {
        take_in_data(progress, event);
    } else {
        take_in_keepalive(progress, event->lsn, now_us);
        if (!progress->in_txn)
            progress->settled = MAX(progress->settled, event->lsn);
    }
    bool lags =
        progress->settled - MIN(progress->settled, progress_position(progress)) >= FAR_BYTES ||
        progress->commits_unconfirmed > COMMITS_UNCONFIRMED_MAX;
    if (lags && !progress->lagging_us)
        progress->lagging_us = now_us;
}
