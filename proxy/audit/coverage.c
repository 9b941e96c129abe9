/* An ACK or a start position that covers a commit which the client was not given.
 *
 * Two things excuse a position that is ahead. Some clients add one to every position, which is
 * harmless as long as the commit then comes. And the first position that a client names may be one
 * that it stored before the audit began, until the stream is seen to have passed that time. */
#include "proxy/audit/watch.h"

#define CONSEQUENCE "The server does not send a commit below that position again"

/* Reports the owed commits below `limit`, which `position` covers, and forgets them. */
static void report_skipped(struct watch *watch, const char *what, uint64_t position, uint64_t limit)
{
    GQueue *owed = &watch->run.slot->owed;
    struct commit first = { 0 };
    unsigned count = 0;
    for (; owed->head && ((struct commit *)owed->head->data)->position < limit; count++) {
        g_autofree struct commit *commit = g_queue_pop_head(owed);
        first = count ? first : *commit;
    }
    if (count == 0 || watch->run.coverage.reported)
        return;
    watch->run.coverage.reported = true;
    g_autofree char *others = count > 1 ? g_strdup_printf(", like %u more", count - 1) : NULL;
    watch_report(watch, "skipped",
                 "%s %s covers %s, whose commit was never delivered%s. " CONSEQUENCE ".", what,
                 lsn_text(position).text, commit_phrase(first).text, others ? others : "");
}

static void start(struct watch *watch)
{
    struct run *run = &watch->run;
    if (run->slot->streams == 0)
        run->slot->remembered = run->start;
    report_skipped(watch, "the start position", run->start, run->start);
}

static bool is_invented(const struct watch *watch, bool is_past_the_start)
{
    const struct run *run = &watch->run;
    return !watch->in_doubt && !run->coverage.reported &&
           (run->flush > run->slot->remembered || run->coverage.caught_up || is_past_the_start);
}

static void check_commit(struct watch *watch, const struct wal_event *event, struct commit commit)
{
    struct run *run = &watch->run;
    bool is_new = commit.position > run->slot->last_commit;
    bool is_recent = run->slot->first_sent_at && event->time > run->slot->first_sent_at;
    if (!is_new || run->flush <= commit.position + 1 || !is_invented(watch, is_recent))
        return;
    run->coverage.reported = true;
    watch_report(watch, "early-ack",
                 "the ACK of %s covered %s before that was delivered. Had the connection ended in "
                 "between, the server would never have sent it.",
                 lsn_text(run->flush).text, commit_phrase(commit).text);
}

/* The server's first position is the slot's own. If that is past what any ACK said, the slot was
 * moved or made anew out of sight, and what was owed may well have been delivered there. */
static void check_first_position(struct watch *watch, uint64_t position)
{
    struct slot *slot = watch->run.slot;
    const struct commit *first = g_queue_peek_head(&slot->owed);
    if (first && position > first->position && slot->acknowledged <= first->position)
        g_queue_clear_full(&slot->owed, g_free);
}

static void on_event(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    struct slot *slot = run->slot;
    if (event->type == EVENT_ACK) {
        if (!slot->acknowledged)
            slot->remembered = MAX(slot->remembered, event->flush);
        /* A commit is past hope once a later one has come. */
        report_skipped(watch, "the ACK of", event->flush, MIN(event->flush, run->last_commit));
    } else if (event->type == EVENT_KEEPALIVE) {
        if (!run->first_position)
            check_first_position(watch, event->lsn);
        bool is_unprompted = !asks_for_reply(event) && run->quiet[SIDE_SERVER].asked_us == NEVER;
        run->coverage.caught_up |= is_unprompted && run->last_commit && !run->in_txn;
    } else if (commit_made_by(event).position) {
        check_commit(watch, event, commit_made_by(event));
    }
}

static void end(struct watch *watch, enum parting parting)
{
    struct run *run = &watch->run;
    if (parting != PARTING_UNSEEN)
        report_skipped(watch, "the ACK of", run->flush, run->flush);
    uint64_t reached = run->slot->reached;
    if (run->first_position && run->flush > 0 && run->flush - 1 > reached &&
        is_invented(watch, false))
        watch_report(watch, "early-ack",
                     "the ACK of %s is %" G_GUINT64_FORMAT " bytes past everything that was "
                     "delivered, which ends at %s. Any commit in between is lost at a reconnect.",
                     lsn_text(run->flush).text, run->flush - reached, lsn_text(reached).text);
}

const struct check check_coverage = { .start = start, .event = on_event, .end = end };
