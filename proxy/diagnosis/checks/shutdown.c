/* A server that is shutting down, and waits for its client to confirm all that was sent.
 *
 * A running server asks for a reply at half of its timeout, and closes at the whole. One that is
 * stopping asks at once, and again as soon as it gets an answer that falls short. */
#include "proxy/diagnosis/observer.h"

#define HELD_MIN_US SECONDS(2)

/* A server that is stopping ends the stream by itself as soon as the client has confirmed all. */
static bool is_or_was_waiting(const struct observer *observer)
{
    if (observer->progress.requests.until_us)
        return observer->parting == PARTING_FINISHED && !observer->client_is_done;
    return client_silence(observer)->asked_us;
}

/* Whether a single request, which the client left waiting, cannot be that of the timeout. */
static bool is_out_of_turn(const struct observer *observer, int64_t held_us)
{
    int64_t delay_us = observer->progress.requests.delay_us;
    if (!delay_us || !is_or_was_waiting(observer) || close_fits_request(observer) ||
        client_silence(observer)->window_closings)
        return false;
    if (observer_timeout(observer))
        return delay_us < observer_timeout(observer) / 5 * 2;
    return !observer->given_timeout_us || held_us >= delay_us + delay_us / 4 + HELD_MIN_US;
}

struct judgement check_shutdown_blocked(const struct observer *observer,
                                        int64_t patience_us G_GNUC_UNUSED)
{
    const struct progress *progress = &observer->progress;
    int64_t since_us = progress->requests.since_us;
    int64_t until_us = progress->requests.until_us;
    int64_t held_us = (until_us ? until_us : observer->now_us) - since_us;
    if (!since_us || progress->requests.confirmed == progress->requests.position ||
        !(progress->requests.reactions >= REACTIONS_MIN || is_out_of_turn(observer, held_us)) ||
        (until_us && held_us < HELD_MIN_US))
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_SHUTDOWN_BLOCKED, observer->connection, since_us);
    unsigned requests = progress->requests.reactions + 1;
    diagnosis_add(diagnosis, since_us,
                  "The server began to ask for replies out of turn, as after \"received fast "
                  "shutdown request\". For %s and %u request%s it waited for an ACK of %s, while "
                  "the client stayed at %s.",
                  time_phrase(held_us).text, requests, plural(requests),
                  lsn_text(progress->requests.position).text,
                  lsn_text(progress->requests.confirmed).text);
    return (struct judgement){ diagnosis,
                               held_us >= HELD_MIN_US ? CERTAINTY_STUCK : CERTAINTY_SUSPECTED };
}
