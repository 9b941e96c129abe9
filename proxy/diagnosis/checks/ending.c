/* Whether a close was a timeout. It is a bare close either way, so only the times tell. */
#include "proxy/diagnosis/observer.h"

/* A client that wakes up and writes to a socket which the server has left gets a reset at once. */
#define RESET_SLACK_US SECONDS(1)

/* No server times out sooner than the first, and no subscriber than twice the second. */
enum { REQUEST_WAIT_MIN_US = 200000, ANSWER_WAIT_MIN_US = 900000 };

const struct silence *client_silence(const struct observer *observer)
{
    return observer_silence(observer, SIDE_CLIENT,
                            observer->parting == PARTING_SERVER ? RESET_SLACK_US : 0);
}

bool server_was_silent_too(const struct observer *observer)
{
    return silence_length(observer_silence(observer, SIDE_SERVER, BURST_US)) >=
           silence_length(client_silence(observer)) / 4 * 3;
}

bool close_fits_request(const struct observer *observer)
{
    const struct silence *silence = client_silence(observer);
    int64_t length_us = silence_length(silence);
    int64_t waited_us = silence->until_us - silence->asked_us;
    if (observer->parting != PARTING_SERVER || !silence->asked_us ||
        waited_us < REQUEST_WAIT_MIN_US)
        return false;
    return silence->began_earlier ? waited_us >= length_us / 4
                                  : ABS(length_us - 2 * waited_us) <= length_us / 3;
}

bool closed_at_sender_timeout(const struct observer *observer)
{
    if (observer->parting != PARTING_SERVER || observer->client_is_done)
        return false;
    const struct silence *silence = client_silence(observer);
    int64_t timeout_us = observer_timeout(observer);
    if (close_fits_request(observer) ||
        (timeout_us && silence_length(silence) >= timeout_us - timeout_us / 10))
        return true;
    /* A request that waits behind other bytes comes late or never, and so gives no measure. */
    bool was_queued = silence->window_closed_for_us >= SECONDS(1) ||
                      (silence->asked_us && silence->window_closings);
    bool is_measured = timeout_us && !silence->began_earlier;
    return was_queued && !is_measured && observer->given_timeout_us &&
           silence_length(silence) >= SECONDS(1);
}

bool closed_at_receiver_timeout(const struct observer *observer)
{
    int64_t asked_us = observer->silences[SIDE_SERVER].asked_us;
    return observer->parting == PARTING_CLIENT && !observer->client_is_done && asked_us &&
           observer->now_us - asked_us >= ANSWER_WAIT_MIN_US;
}

#define SENDER_LOG "\"terminating walsender process due to replication timeout\""

/* A request that was held up still shows when it was sent, which was at half of the timeout. */
static int64_t likely_timeout(const struct observer *observer, const struct silence *silence)
{
    if (observer_timeout(observer) || silence->request_delay_us < REQUEST_WAIT_MIN_US)
        return observer_timeout(observer);
    int64_t half_us = silence->asked_us - silence->request_delay_us - silence->since_us;
    return MAX(0, round_timeout(2 * half_us));
}

/* The close is seen later than it is logged if it had to wait behind other bytes. */
static void add_sender_timeout(struct diagnosis *diagnosis, const struct observer *observer)
{
    const struct silence *silence = client_silence(observer);
    int64_t timeout_us = likely_timeout(observer, silence);
    bool is_closed = observer->parting == PARTING_SERVER;
    bool is_held_up = silence->window_closings || diagnosis->cause == CAUSE_NETWORK_SILENT;
    if (is_held_up && timeout_us && !silence->began_earlier &&
        silence_length(silence) >= timeout_us + (is_closed ? timeout_us / 10 : 0)) {
        diagnosis_add(diagnosis, silence->since_us + timeout_us,
                      "wal_sender_timeout (%s%s) ran out. The server then logs " SENDER_LOG
                      ", but its close cannot get through.",
                      observer->given_timeout_us > 0 ? "" : "it seems to be ",
                      duration_text(timeout_us).text);
        if (is_closed)
            diagnosis_add(diagnosis, observer->now_us, "The server's close came through.");
    } else if (is_closed) {
        diagnosis_add(diagnosis, observer->now_us,
                      "The server closed the connection. Its log says " SENDER_LOG "%s.",
                      is_held_up ? ", now or earlier" : "");
    }
}

void add_ending(struct diagnosis *diagnosis, const struct observer *observer, bool is_timeout)
{
    static const char *const closers[] = {
        [PARTING_CLIENT] = "client", [PARTING_SERVER] = "server", [PARTING_PROXY] = "proxy"
    };
    enum parting parting = observer->parting;
    bool gave_up = is_timeout && parting == PARTING_CLIENT &&
                   diagnosis->cause != CAUSE_CLIENT_NOT_READING &&
                   diagnosis->cause != CAUSE_CLIENT_NOT_REPLYING;
    if (is_timeout)
        add_sender_timeout(diagnosis, observer);
    if (gave_up)
        diagnosis_add(diagnosis, observer->now_us,
                      "The client gave up and closed the connection. A subscriber logs "
                      "\"terminating logical replication worker due to timeout\".");
    else if (parting == PARTING_UNSEEN)
        diagnosis_add(diagnosis, observer->now_us,
                      "The connection was still open, and nothing had changed.");
    else if (parting == PARTING_ERROR)
        diagnosis_add(diagnosis, observer->now_us, "The server ended the stream with the error %s.",
                      observer->error->str);
    else if (parting == PARTING_FINISHED)
        diagnosis_add(diagnosis, observer->now_us, "The stream ended in good order.");
    else if (!is_timeout || parting != PARTING_SERVER)
        diagnosis_add(diagnosis, observer->now_us, "The %s closed the connection.",
                      closers[parting]);
}
