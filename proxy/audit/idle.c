/* A slot that stays put while keepalives show the server's WAL moving on without it. */
#include "proxy/audit/watch.h"

/* An idle server writes some WAL of its own, which is not worth a finding. */
enum { LAG_MIN_BYTES = 1 << 20 };

/* Over two of the usual status timers; and where a commit still awaits its ACK, over the minute
 * that some clients take to store their position. */
#define PATIENCE_US SECONDS(25)
#define COMMIT_PATIENCE_US SECONDS(75)

static uint64_t slot_position(const struct run *run)
{
    return MAX(run->slot->acknowledged, run->first_position);
}

static void on_event(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    bool advances = event->type == EVENT_ACK && event->flush > slot_position(run);
    if (advances || types_include(EVENTS_DATA, event->type))
        run->idle.since_us = 0;
    if (advances)
        run->idle.reported = false;
    if (event->type != EVENT_KEEPALIVE || !run->first_position || run->in_txn)
        return;
    run->idle.position = event->lsn;
    if (!run->idle.since_us && event->lsn - MIN(event->lsn, slot_position(run)) >= LAG_MIN_BYTES)
        run->idle.since_us = watch->now_us;
}

static void tick(struct watch *watch)
{
    struct run *run = &watch->run;
    if (!run->idle.since_us || run->idle.reported)
        return;
    int64_t patience_us = run->slot->acknowledged < run->last_commit
                              ? COMMIT_PATIENCE_US
                              : 2 * MIN(PATIENCE_US / 2, watch->audit->timeout_us);
    int64_t waited_us = watch->now_us - run->idle.since_us;
    bool client_is_alive = run->quiet[SIDE_CLIENT].since_us > run->idle.since_us;
    if (waited_us < patience_us || !client_is_alive || run->idle.position < slot_position(run))
        return;
    run->idle.reported = true;
    watch_report(watch, "idle",
                 "the slot has stayed at %s for %s with nothing to deliver, while keepalives have "
                 "moved %.1f MB on to %s. The server keeps all that WAL until the client "
                 "acknowledges a keepalive's position.",
                 lsn_text(slot_position(run)).text, time_phrase(waited_us).text,
                 (double)(run->idle.position - slot_position(run)) / (1 << 20),
                 lsn_text(run->idle.position).text);
}

const struct check check_idle = { .event = on_event, .tick = tick };
