/* A server that is shutting down, and waits for its client to confirm all that was sent.
 *
 * A running server asks for a reply only after half of its timeout. One that is stopping asks at
 * once, and again as soon as it gets an answer that falls short. */
#include "proxy/audit/watch.h"

#define HELD_MIN_US SECONDS(2)

/* A request this soon after the client's last word is a reaction to it. */
enum { REACTION_US = 100000 };

static bool is_early(const struct watch *watch)
{
    const struct audit *audit = watch->audit;
    const struct run *run = &watch->run;
    int64_t silence_us = watch->now_us - run->quiet[SIDE_CLIENT].since_us;
    int64_t due_us = audit->timeout_is_off ? NEVER : audit->timeout_us / 5 * 2;
    if (run->shutdown.since_us)
        return silence_us < due_us;
    /* A request that was due may have crossed the client's last word. */
    return silence_us < due_us &&
           (silence_us >= REACTION_US || run->shutdown.client_pause_us < due_us ||
            run->shutdown.was_answered);
}

static void on_request(struct watch *watch, uint64_t position)
{
    struct run *run = &watch->run;
    if (!is_early(watch) || position != run->shutdown.position)
        run->shutdown.since_us = 0;
    if (!run->shutdown.since_us && is_early(watch)) {
        run->shutdown.since_us = watch->now_us;
        run->shutdown.position = position;
        run->shutdown.requests = run->shutdown.reactions = 0;
    }
    run->shutdown.requests++;
    run->shutdown.reactions += watch->now_us - run->quiet[SIDE_CLIENT].since_us < REACTION_US;
}

static void on_event(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    if (event->type == EVENT_ACK) {
        run->shutdown.client_pause_us = watch->now_us - run->quiet[SIDE_CLIENT].since_us;
        run->shutdown.was_answered = run->quiet[SIDE_CLIENT].asked_us != NEVER;
        /* The server goes by the write position of a client that reports no flush position. */
        run->shutdown.confirmed = event->flush ? event->flush : event->write;
    } else if (event->type != EVENT_KEEPALIVE) {
        run->shutdown.since_us = 0;
    } else if (asks_for_reply(event) && !watch->is_own_ping) {
        on_request(watch, event->lsn);
    }
}

/* Where the timeout is not known, the requests may be those of a short one, unless most of them are
 * reactions. */
static void tick(struct watch *watch)
{
    struct run *run = &watch->run;
    int64_t held_us = watch->now_us - run->shutdown.since_us;
    bool mostly_reacts = run->shutdown.reactions >= MAX(3, run->shutdown.requests / 2);
    bool is_waiting = run->quiet[SIDE_CLIENT].asked_us != NEVER;
    if (!run->shutdown.since_us || run->shutdown.reported || held_us < HELD_MIN_US || !is_waiting ||
        run->shutdown.confirmed == run->shutdown.position ||
        !(mostly_reacts || watch->audit->timeout_is_known))
        return;
    run->shutdown.reported = true;
    watch_report(watch, "shutdown",
                 "the server asks for replies as it does when it shuts down, and has waited %s for "
                 "an ACK of exactly %s (%u request%s). The client stays at %s. A fast shutdown "
                 "cannot finish until it confirms that position or disconnects.",
                 time_phrase(held_us).text, lsn_text(run->shutdown.position).text,
                 run->shutdown.requests, plural(run->shutdown.requests),
                 lsn_text(run->shutdown.confirmed).text);
}

const struct check check_shutdown = { .event = on_event, .tick = tick };
