/* A walsender that says nothing when it should, although its host acknowledges every packet. */
#include "proxy/diagnosis/observer.h"

/* An idle walsender notices a close within milliseconds. */
enum { SUSPECT_US = 500000, LINGER_MIN_US = 500000 };

#define SILENCE_MIN_US SECONDS(1)

/* How long the server kept its end open after the client had closed, or 0 if that is not known. */
static int64_t lingered_us(const struct observer *observer)
{
    if (observer->parting != PARTING_CLIENT || observer->other_packet_us < observer->now_us)
        return 0;
    return (observer->other_close_us ? observer->other_close_us : observer->latest_us) -
           observer->now_us;
}

static void add_old_wal(struct diagnosis *diagnosis, const struct progress *progress)
{
    uint64_t ahead = MAX(progress->flush, progress->settled);
    diagnosis_add(diagnosis, progress->old_wal.last_us,
                  "The server's keepalive was at %s, %.1f MB behind the client's position %s: the "
                  "walsender is decoding old WAL again.",
                  lsn_text(progress->old_wal.position).text,
                  megabytes(ahead - progress->old_wal.position), lsn_text(ahead).text);
}

static struct judgement explain(const struct observer *observer, enum certainty certainty)
{
    const struct silence *silence = observer_silence(observer, SIDE_SERVER, BURST_US);
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_SERVER_BUSY, observer->connection, silence->since_us);
    if (observer->progress.old_wal.since_us)
        add_old_wal(diagnosis, &observer->progress);
    diagnosis_add(diagnosis, silence->since_us, "After this, the server sent nothing for %s%s.",
                  time_phrase(silence_length(silence)).text,
                  observer->progress.in_txn ? ", in the middle of a transaction" : "");
    if (silence->asked_us)
        diagnosis_add(diagnosis, silence->asked_us,
                      "The client %s. The server's host took it, but no answer came.",
                      observer->is_encrypted ? "sent a status update"
                                             : "sent a request for a reply");
    if (observer->parting == PARTING_SERVER)
        diagnosis_add(diagnosis, silence->until_us,
                      "The server had not asked for a reply, as it does when it has the time.");
    if (lingered_us(observer) >= LINGER_MIN_US)
        diagnosis_add(
            diagnosis, observer->now_us + lingered_us(observer),
            "The walsender had not noticed the close for %s, and held the slot meanwhile.",
            time_phrase(lingered_us(observer)).text);
    return (struct judgement){ diagnosis, certainty };
}

/* A client that asks for no reply, or whose request is encrypted, may just have been stopped. */
static struct judgement judge_close_by_client(const struct observer *observer)
{
    const struct progress *progress = &observer->progress;
    bool has_waited = closed_at_receiver_timeout(observer);
    if (has_waited && !observer->is_encrypted)
        return explain(observer, CERTAINTY_TIMED_OUT);
    if (observer->client_is_done || lingered_us(observer) < LINGER_MIN_US ||
        silence_length(&observer->silences[SIDE_SERVER]) < SILENCE_MIN_US)
        return (struct judgement){ 0 };
    return explain(observer, has_waited || progress->old_wal.since_us ? CERTAINTY_TIMED_OUT
                                                                      : CERTAINTY_SUSPECTED);
}

/* A walsender that comes back from long work finds its timeout over, and has never asked. */
static struct judgement judge_close_by_server(const struct observer *observer)
{
    const struct silence *client = client_silence(observer);
    if (client->asked_us || observer->client_is_done || observer->signs[SIDE_SERVER].is_reset ||
        !server_was_silent_too(observer) || observer_lacks_packets(observer))
        return (struct judgement){ 0 };
    if (closed_at_sender_timeout(observer))
        return explain(observer, CERTAINTY_TIMED_OUT);
    if (observer_timeout(observer) || silence_length(client) < SILENCE_MIN_US)
        return (struct judgement){ 0 };
    return explain(observer,
                   observer->progress.old_wal.since_us ? CERTAINTY_TIMED_OUT : CERTAINTY_SUSPECTED);
}

static struct judgement judge_open_stream(const struct observer *observer, int64_t patience_us)
{
    const struct silence *silence = &observer->silences[SIDE_SERVER];
    const struct progress *progress = &observer->progress;
    int64_t ignored_us =
        silence->asked_us && !observer->is_encrypted ? observer->now_us - silence->asked_us : 0;
    if (ignored_us && request_has_expired(silence, patience_us))
        return explain(observer, CERTAINTY_STUCK);
    /* A walsender that has caught up need not say so, which makes an old keepalive worthless. */
    bool is_in_old_wal =
        progress->old_wal.since_us && observer->now_us - progress->old_wal.last_us <= patience_us;
    int64_t decoding_us = progress->old_wal.last_us - progress->old_wal.since_us;
    if (is_in_old_wal && progress->old_wal.is_proven && decoding_us >= patience_us) {
        struct diagnosis *diagnosis =
            diagnosis_new(CAUSE_SERVER_BUSY, observer->connection, progress->old_wal.since_us);
        diagnosis_add(diagnosis, progress->old_wal.since_us,
                      "For %s from here the server sent no data.", time_phrase(decoding_us).text);
        add_old_wal(diagnosis, progress);
        return (struct judgement){ diagnosis, CERTAINTY_STUCK };
    }
    bool stops_in_txn = progress->in_txn && silence_length(silence) >= patience_us;
    return ignored_us >= SUSPECT_US || is_in_old_wal || stops_in_txn
               ? explain(observer, CERTAINTY_SUSPECTED)
               : (struct judgement){ 0 };
}

struct judgement check_server(const struct observer *observer, int64_t patience_us)
{
    /* The server cannot speak through a closed window, nor answer what has not reached it. */
    if (observer->signs[SIDE_CLIENT].window_closed_us || observer->withheld_us[SIDE_SERVER] ||
        observer->signs[SIDE_CLIENT].retransmissions)
        return (struct judgement){ 0 };
    if (observer->parting == PARTING_CLIENT)
        return judge_close_by_client(observer);
    if (observer->parting == PARTING_SERVER)
        return judge_close_by_server(observer);
    return observer->parting == PARTING_UNSEEN ? judge_open_stream(observer, patience_us)
                                               : (struct judgement){ 0 };
}
