/* A client that says nothing. Its window tells whether it has stopped reading too. */
#include "proxy/diagnosis/observer.h"

enum { SUSPECT_US = 500000 };

/* Status updates keep a client from timing out, but this long without reading it is stuck. */
#define STALL_MIN_US SECONDS(30)

/* A slow reader's window closes too, but again and again, and each time briefly. */
static bool has_stopped_reading(const struct observer *observer, const struct silence *silence)
{
    bool stays_closed =
        silence->window_closings == 1 &&
        silence->window_closed_us + silence->window_closed_for_us == observer->now_us;
    return silence->window_closed_for_us &&
           (stays_closed || silence->window_closed_for_us >= silence_length(silence) / 3);
}

static struct diagnosis *explain(const struct observer *observer, const struct silence *silence)
{
    bool has_stopped = has_stopped_reading(observer, silence);
    const char *request = observer->is_encrypted ? "keepalive" : "request for a reply";
    struct diagnosis *diagnosis =
        diagnosis_new(has_stopped ? CAUSE_CLIENT_NOT_READING : CAUSE_CLIENT_NOT_REPLYING,
                      observer->connection, silence->since_us);
    diagnosis_add(diagnosis, silence->since_us,
                  silence->began_earlier ? "From here, where the stream is first seen, the client "
                                           "sent nothing for %s."
                                         : "After this, the client sent nothing for %s.",
                  time_phrase(silence_length(silence)).text);
    if (has_stopped)
        diagnosis_add(diagnosis, silence->window_closed_us,
                      "Its TCP window closed, and stayed closed for %s.",
                      time_phrase(silence->window_closed_for_us).text);
    else if (silence->window_closed_for_us)
        diagnosis_add(diagnosis, silence->window_closed_us,
                      "It went on reading, but slowly: its TCP window closed %u time%s.",
                      silence->window_closings, plural(silence->window_closings));
    if (silence->asked_us && silence->window_closed_for_us &&
        silence->asked_us >= silence->window_closed_us)
        diagnosis_add(diagnosis, silence->asked_us,
                      "The server's %s, which had waited behind the data, got through only now.",
                      request);
    else if (silence->asked_us)
        diagnosis_add(diagnosis, silence->asked_us,
                      "The server's %s reached the client's host, and got no answer.", request);
    return diagnosis;
}

static struct judgement judge_stall(const struct observer *observer, int64_t patience_us)
{
    int64_t since_us = observer->signs[SIDE_CLIENT].window_closed_us;
    int64_t closed_us = observer->now_us - since_us;
    if (!since_us || closed_us < 4 * SUSPECT_US)
        return (struct judgement){ 0 };
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_CLIENT_NOT_READING, observer->connection, since_us);
    diagnosis_add(diagnosis, since_us,
                  "The client's TCP window closed, and stayed closed for %s. Its status updates "
                  "keep the server from timing out.",
                  time_phrase(closed_us).text);
    return (struct judgement){ diagnosis, closed_us >= MAX(patience_us, STALL_MIN_US)
                                              ? CERTAINTY_STUCK
                                              : CERTAINTY_SUSPECTED };
}

struct judgement check_client(const struct observer *observer, int64_t patience_us)
{
    const struct silence *silence = client_silence(observer);
    int64_t length_us = silence_length(silence);
    /* Unless it was asked, or could not be, the client owed no word. */
    bool was_due = silence->asked_us || silence->window_closings;
    bool server_went_on = !server_was_silent_too(observer) && !silence->began_earlier;
    if (closed_at_sender_timeout(observer) && (was_due || server_went_on))
        return (struct judgement){ explain(observer, silence), CERTAINTY_TIMED_OUT };
    if (!was_due)
        return judge_stall(observer, patience_us);

    bool has_timeout = observer_timeout(observer);
    int64_t ignored_us =
        silence->asked_us && !observer->is_encrypted ? silence->until_us - silence->asked_us : 0;
    int64_t held_us = MAX(ignored_us, silence->window_closings ? length_us : 0);
    bool is_overdue = has_timeout ? length_us >= patience_us && held_us >= patience_us / 4
                                  : silence->window_closed_for_us >= patience_us ||
                                        (ignored_us && request_has_expired(silence, patience_us));
    if (is_overdue && observer->given_timeout_us)
        return (struct judgement){ explain(observer, silence),
                                   has_timeout ? CERTAINTY_TIMED_OUT : CERTAINTY_STUCK };
    struct judgement best = judge_stall(observer, patience_us);
    if (!best.certainty && MAX(ignored_us, silence->window_closed_for_us) >= SUSPECT_US) {
        diagnosis_free(best.diagnosis);
        best.diagnosis = explain(observer, silence);
    }
    return best;
}
