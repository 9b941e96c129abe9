/* A client that goes on sending status updates, none of which moves the slot. */
#include "proxy/diagnosis/observer.h"

/* Over two of the usual status timers; and where a commit awaits its ACK, over the minute that some
 * clients take to store their position. A short wal_sender_timeout shows that clients are expected
 * to be quicker, though many store their position every ten seconds whatever it is. */
#define IDLE_PATIENCE_US SECONDS(25)
#define COMMIT_PATIENCE_US SECONDS(75)
#define COMMIT_PATIENCE_MIN_US SECONDS(12)

static int64_t patience_for(const struct observer *observer, bool awaits_commit)
{
    int64_t timeout_us = observer_timeout(observer);
    if (!timeout_us)
        return awaits_commit ? COMMIT_PATIENCE_US : IDLE_PATIENCE_US;
    timeout_us = MIN(timeout_us, COMMIT_PATIENCE_US);
    return awaits_commit ? CLAMP(5 * timeout_us, COMMIT_PATIENCE_MIN_US, COMMIT_PATIENCE_US)
                         : MIN(2 * timeout_us, IDLE_PATIENCE_US);
}

struct judgement check_advance(const struct observer *observer, int64_t patience_us G_GNUC_UNUSED)
{
    const struct progress *progress = &observer->progress;
    uint64_t position = progress_position(progress);
    int64_t lagged_us = observer->now_us - progress->lagging_us;
    if (!progress->lagging_us || progress->status_us - progress->lagging_us < SECONDS(1) / 2 ||
        progress->settled <= position)
        return (struct judgement){ 0 };
    bool awaits_commit = progress->last_commit >= position;
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_SLOT_NOT_ADVANCING, observer->connection, progress->lagging_us);
    diagnosis_add(diagnosis, progress->lagging_us, "For %s from here the slot stayed at %s, %s.",
                  time_phrase(lagged_us).text, lsn_text(position).text,
                  awaits_commit ? "though later commits had been delivered"
                                : "with no commit left to confirm");
    diagnosis_add(diagnosis, progress->status_us,
                  "The client's last status update still had the flush position %s. The server "
                  "has moved %.1f MB on, to %s.",
                  lsn_text(progress->flush).text, megabytes(progress->settled - position),
                  lsn_text(progress->settled).text);
    return (struct judgement){ diagnosis, lagged_us >= patience_for(observer, awaits_commit)
                                              ? CERTAINTY_STUCK
                                              : CERTAINTY_SUSPECTED };
}
