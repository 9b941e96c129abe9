/* Bytes that were sent and did not arrive. Either side may be silent because of that, so this check
 * comes first. */
#include "proxy/diagnosis/observer.h"

/* A single lost packet is made good sooner than the first. */
enum { LOSS_MIN_US = 400000, DELAY_MIN_US = 900000 };

/* Well past the default wal_sender_timeout, for when the real one is not known. */
#define EMPTINESS_MIN_US SECONDS(75)

static bool is_closed_by_a_side(const struct observer *observer)
{
    return !observer->client_is_done &&
           (observer->parting == PARTING_CLIENT || observer->parting == PARTING_SERVER);
}

static struct judgement judge_retransmissions(const struct observer *observer, enum side side,
                                              int64_t patience_us)
{
    const struct tcp_signs *sender = &observer->signs[side];
    const struct tcp_signs *receiver = &observer->signs[side_opposite(side)];
    int64_t waited_us = observer->now_us - sender->waiting_us;
    if (!signs_show_loss(sender, receiver) || waited_us < LOSS_MIN_US || !receiver->packet_us)
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_NETWORK_SILENT, observer->connection, sender->waiting_us);
    diagnosis_add(diagnosis, sender->waiting_us,
                  "The %s sent bytes that the %s's host did not acknowledge for %s, though they "
                  "were retransmitted %u time%s and its window was open.",
                  side_name(side), side_name(side_opposite(side)), time_phrase(waited_us).text,
                  sender->retransmissions, plural(sender->retransmissions));
    if (is_closed_by_a_side(observer))
        return (struct judgement){ diagnosis, CERTAINTY_TIMED_OUT };
    /* The timeout counts from the last word, and the request that is lost comes at half of it. */
    bool is_long = waited_us >= (observer_timeout(observer) ? patience_us / 2 : patience_us);
    return (struct judgement){ diagnosis, is_long && sender->retransmissions > 1
                                              ? CERTAINTY_STUCK
                                              : CERTAINTY_SUSPECTED };
}

/* Packets that are dropped before they are captured show only when the outage is over: a request
 * then comes late, together with the close that should have come long after it. */
static struct judgement judge_late_request(const struct observer *observer, enum side side,
                                           int64_t patience_us G_GNUC_UNUSED)
{
    const struct silence *own = observer_silence(observer, side, BURST_US);
    int64_t asked_us = observer->silences[side_opposite(side)].asked_us;
    bool closed = observer->parting == (side == SIDE_CLIENT ? PARTING_CLIENT : PARTING_SERVER);
    bool is_late = observer->silences[side_opposite(side)].request_delay_us >= DELAY_MIN_US ||
                   (side == SIDE_SERVER && closed_at_sender_timeout(observer) &&
                    server_was_silent_too(observer));
    if (!closed || !asked_us || observer->now_us - asked_us > BURST_US || !is_late ||
        client_silence(observer)->window_closings)
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_NETWORK_SILENT, observer->connection, own->since_us);
    diagnosis_add(diagnosis, own->since_us, "Nothing more came from the %s for %s.",
                  side_name(side), time_phrase(silence_length(own)).text);
    diagnosis_add(diagnosis, asked_us,
                  "Its request for a reply and its close came together, so both had been held up "
                  "on the way.");
    return (struct judgement){ diagnosis, CERTAINTY_TIMED_OUT };
}

/* To each side, a proxy that keeps bytes back is the network. Delay alone is no trouble. */
static struct judgement judge_withholding(const struct observer *observer, enum side side,
                                          int64_t patience_us)
{
    int64_t since_us = observer->withheld_us[side];
    int64_t waited_us = observer->now_us - since_us;
    int64_t silence_us = silence_length(client_silence(observer));
    if (!since_us || waited_us < LOSS_MIN_US || observer->signs[SIDE_CLIENT].window_closed_us)
        return (struct judgement){ 0 };
    bool server_gave_up = observer->parting == PARTING_SERVER && silence_us >= DELAY_MIN_US;
    bool client_gave_up = observer->parting == PARTING_CLIENT && waited_us >= DELAY_MIN_US &&
                          silence_length(&observer->silences[SIDE_SERVER]) >= 2 * DELAY_MIN_US;
    bool timed_out = is_closed_by_a_side(observer) && (server_gave_up || client_gave_up);
    if (!timed_out && (silence_us < patience_us || waited_us < patience_us / 2))
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_NETWORK_SILENT, observer->connection, since_us);
    diagnosis_add(diagnosis, since_us, "For %s the proxy passed on nothing of what the %s sent.",
                  time_phrase(waited_us).text, side_name(side));
    return (struct judgement){ diagnosis, timed_out ? CERTAINTY_TIMED_OUT : CERTAINTY_STUCK };
}

/* A live connection is never quiet for longer than the server's timeout. That is proof only if the
 * server has since let another connection have the slot. */
static struct judgement judge_emptiness(const struct observer *observer, enum side side,
                                        int64_t patience_us)
{
    int64_t since_us =
        MAX(observer->signs[side].packet_us, observer->signs[side_opposite(side)].packet_us);
    int64_t empty_us = observer->now_us - since_us;
    bool was_replaced = observer->replaced_us - since_us >= DELAY_MIN_US;
    bool is_overdue = observer->given_timeout_us &&
                      empty_us >= (observer_timeout(observer) ? patience_us : EMPTINESS_MIN_US);
    bool was_asked =
        observer->silences[SIDE_CLIENT].asked_us || observer->silences[SIDE_SERVER].asked_us;
    bool is_explained =
        observer->signs[SIDE_CLIENT].window_closed_us || (was_asked && !observer->is_encrypted);
    if (observer->parting != PARTING_UNSEEN || is_explained || !(was_replaced || is_overdue))
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_NETWORK_SILENT, observer->connection, since_us);
    diagnosis_add(diagnosis, since_us, "No packet came from either side for %s, not even a close.",
                  time_phrase(empty_us).text);
    if (was_replaced)
        diagnosis_add(diagnosis, observer->replaced_us,
                      "The server gave the slot to a new connection, so it had ended this one.");
    return (struct judgement){ diagnosis, was_replaced ? CERTAINTY_STUCK : CERTAINTY_SUSPECTED };
}

typedef struct judgement side_check(const struct observer *observer, enum side side,
                                    int64_t patience_us);

struct judgement check_network(const struct observer *observer, int64_t patience_us)
{
    static side_check *const checks[] = { judge_retransmissions, judge_late_request,
                                          judge_withholding, judge_emptiness };
    struct judgement best = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && !best.certainty; i++) {
        keep_surer(&best, checks[i](observer, SIDE_SERVER, patience_us));
        if (!best.certainty)
            keep_surer(&best, checks[i](observer, SIDE_CLIENT, patience_us));
    }
    return best;
}
