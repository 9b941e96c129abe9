#include "proxy/witness/witness.h"

#include "base/clock.h"
#include "proxy/net/address.h"
#include "proxy/witness/blanker.h"
#include "proxy/witness/follower.h"

enum { TICK_US = 50000, BLANKED_AT_ONCE = 64 << 10 };

struct witness {
    struct journal *journal;
    struct recording *recording;
    struct audit *audit;
    struct diagnoser *diagnoser;
    struct event *ticker;
};

struct testimony {
    struct witness *witness;
    struct track track; /* has no recording unless it is captured */
    struct blanker blanker;
    bool closed[2]; /* in the capture, by the side that sends */
    struct follower follower;
    struct tcp_signs signs[2]; /* as far as a proxy knows them */
    int64_t withheld_us[2];    /* since when what each side sent has not been passed on, or 0 */
};

static int64_t now(void)
{
    return unix_time_of(g_get_monotonic_time());
}

static void report_finding(void *context, const struct finding *finding)
{
    const struct journal *journal = ((struct witness *)context)->journal;
    const struct journal_sink *sink = &journal->sink;
    struct finding named = *finding;
    named.proxy = journal->name;
    g_autoptr(GString) line = g_string_new(NULL);
    finding_append_text(line, &named);
    sink->note(sink->context, line->str);
    if (sink->record) {
        finding_append_json(g_string_truncate(line, 0), &named);
        sink->record(sink->context, line->str);
    }
}

static GPtrArray *name_proxy(const struct witness *witness, GPtrArray *diagnoses)
{
    for (guint i = 0; i < diagnoses->len; i++)
        ((struct diagnosis *)diagnoses->pdata[i])->proxy = witness->journal->name;
    return diagnoses;
}

static void report_diagnoses(const struct witness *witness)
{
    const struct journal_sink *sink = &witness->journal->sink;
    g_autoptr(GPtrArray) news = name_proxy(witness, diagnoser_take_news(witness->diagnoser));
    for (guint i = 0; i < news->len; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        diagnosis_append_text(text, news->pdata[i]);
        g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
        for (char **line = lines; *line; line++)
            sink->note(sink->context, *line);
        if (sink->record) {
            diagnosis_append_json(g_string_truncate(text, 0), news->pdata[i]);
            sink->record(sink->context, text->str);
        }
    }
}

GPtrArray *witness_diagnoses(struct witness *witness)
{
    if (!witness || !witness->diagnoser)
        return g_ptr_array_new();
    return name_proxy(witness, diagnoser_list(witness->diagnoser));
}

static void on_tick(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct witness *witness = context;
    if (witness->audit)
        audit_tick(witness->audit, now());
    if (witness->diagnoser) {
        diagnoser_tick(witness->diagnoser, now());
        report_diagnoses(witness);
    }
    journal_flush(witness->journal);
}

struct witness *witness_new(struct event_base *base, struct journal *journal,
                            const struct witness_setup *setup)
{
    if (!setup->recording && !setup->audits && !setup->diagnoses)
        return NULL;
    struct witness *witness = g_new0(struct witness, 1);
    witness->journal = journal;
    witness->recording = setup->recording;
    if (setup->audits)
        witness->audit = audit_new(setup->sender_timeout_us, report_finding, witness);
    if (setup->diagnoses)
        witness->diagnoser = diagnoser_new(setup->sender_timeout_us, false);
    if (setup->audits || setup->diagnoses) {
        witness->ticker = event_new(base, -1, EV_PERSIST, on_tick, witness);
        event_add(witness->ticker, &(struct timeval){ .tv_usec = TICK_US });
    }
    return witness;
}

static void sum_up(const struct witness *witness)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    if (witness->audit) {
        audit_append_summary(summary, witness->audit);
        journal_note(witness->journal, 0, "%s", summary->str);
    }
    if (witness->diagnoser) {
        diagnoser_finish(witness->diagnoser);
        report_diagnoses(witness);
        diagnoser_append_summary(g_string_truncate(summary, 0), witness->diagnoser);
        journal_note(witness->journal, 0, "%s", summary->str);
    }
    journal_flush(witness->journal);
}

void witness_free(struct witness *witness)
{
    if (witness && witness->ticker) {
        sum_up(witness);
        event_free(witness->ticker);
        audit_free(witness->audit);
        diagnoser_free(witness->diagnoser);
    }
    g_free(witness);
}

/* Wireshark knows the protocol by its port, so the first that is used changes places with 5432. */
static void open_track(struct track *track, struct recording *recording, int client_fd)
{
    struct sockaddr_storage *client = &track->addresses[SIDE_CLIENT];
    struct sockaddr_storage *server = &track->addresses[SIDE_SERVER];
    socklen_t size = sizeof *client;
    if (getsockname(client_fd, (struct sockaddr *)server, &size) != 0)
        return;
    if (getpeername(client_fd, (struct sockaddr *)client, &size) != 0)
        *client = *server; /* it has been reset already */
    uint16_t port = socket_port(client_fd);
    recording->first_port = recording->first_port ? recording->first_port : port;
    if (port == recording->first_port)
        socket_address_set_port(server, POSTGRES_PORT);
    else if (port == POSTGRES_PORT)
        socket_address_set_port(server, recording->first_port);
    track_open(track, recording, now());
}

struct testimony *testimony_new(struct witness *witness, unsigned connection, int client_fd,
                                const char *client, const char *server)
{
    struct testimony *testimony = g_new0(struct testimony, 1);
    testimony->witness = witness;
    if (witness->recording)
        open_track(&testimony->track, witness->recording, client_fd);
    follower_init(
        &testimony->follower, witness->audit ? watch_new(witness->audit, connection, server) : NULL,
        witness->diagnoser ? observer_new(witness->diagnoser, connection, client, server) : NULL);
    return testimony;
}

struct watch *testimony_watch(const struct testimony *testimony)
{
    return testimony->follower.watch;
}

struct observer *testimony_observer(const struct testimony *testimony)
{
    return testimony->follower.observer;
}

static bool is_judged(const struct testimony *testimony)
{
    return testimony && testimony->witness->ticker;
}

static void pass_signs(const struct testimony *testimony, int64_t now_us)
{
    if (testimony->follower.observer)
        observer_signs(testimony->follower.observer, &testimony->signs[SIDE_CLIENT],
                       &testimony->signs[SIDE_SERVER], now_us);
}

void testimony_withholds(struct testimony *testimony, enum side from, bool withholds)
{
    if (!is_judged(testimony) || withholds == (testimony->withheld_us[from] != 0))
        return;
    testimony->withheld_us[from] = withholds ? now() : 0;
    if (testimony->follower.watch)
        watch_undelivered(testimony->follower.watch, from, testimony->withheld_us[from]);
    if (testimony->follower.observer)
        observer_withholds(testimony->follower.observer, from, testimony->withheld_us[from]);
}

static void note_failure(const struct witness *witness)
{
    struct recording *recording = witness->recording;
    if (recording->failure && !recording->failure_noted)
        journal_note(witness->journal, 0,
                     "walfault: cannot write the capture: %s; it ends here, but relaying goes on",
                     g_strerror(recording->failure));
    recording->failure_noted = recording->failure != 0;
}

static void record(struct testimony *testimony, enum side from, struct span bytes)
{
    static uint8_t copy[BLANKED_AT_ONCE];
    const struct recording *recording = testimony->track.recording;
    while (recording && !recording->failure && bytes.size) {
        size_t size = MIN(bytes.size, sizeof copy);
        blanker_apply(&testimony->blanker, from, memcpy(copy, bytes.at, size), size);
        track_data(&testimony->track, from, (struct span){ copy, size }, now());
        bytes = span_skip(bytes, size);
    }
    if (recording)
        note_failure(testimony->witness);
}

void testimony_client_sent(struct testimony *testimony, struct span bytes)
{
    record(testimony, SIDE_CLIENT, bytes);
}

/* A socket that takes no more is as good as a closed window. One that took some has been open. */
static void note_write(struct testimony *testimony, enum side to, size_t size, bool is_full)
{
    int64_t now_us = now();
    struct tcp_signs *receiver = &testimony->signs[to];
    if (size || !receiver->window_closed_us)
        receiver->window_closed_us = is_full ? now_us : 0;
    receiver->packet_us = now_us;
    if (size) {
        testimony->signs[side_opposite(to)].spoke_us = now_us;
        testimony_withholds(testimony, side_opposite(to), false);
    }
    pass_signs(testimony, now_us);
    if (testimony->follower.watch && to == SIDE_CLIENT)
        watch_client_is_full(testimony->follower.watch, is_full);
}

/* Without this, a client that has stopped reading would look like a network that holds bytes up. */
static void record_window(struct testimony *testimony, enum side of, bool is_full)
{
    if (of == SIDE_CLIENT && testimony->track.recording && !testimony->closed[SIDE_CLIENT])
        track_client_is_full(&testimony->track, is_full, now());
}

void testimony_delivered(struct testimony *testimony, enum side to, const struct iovec *pieces,
                         int count, size_t size)
{
    size_t offered = 0;
    for (int i = 0; i < count; i++)
        offered += pieces[i].iov_len;
    bool is_full = size < offered;
    if (is_judged(testimony))
        note_write(testimony, to, size, is_full);
    if (size)
        record_window(testimony, to, false);
    for (; size; pieces++) {
        struct span piece = { pieces->iov_base, MIN(pieces->iov_len, size) };
        if (to == SIDE_CLIENT)
            record(testimony, SIDE_SERVER, piece);
        if (is_judged(testimony))
            follower_take(&testimony->follower, side_opposite(to), piece, now());
        size -= piece.size;
    }
    record_window(testimony, to, is_full);
}

static void record_close(struct testimony *testimony, enum side from, bool is_reset)
{
    if (!testimony->track.recording || testimony->closed[from])
        return;
    track_close(&testimony->track, from, is_reset, now());
    note_failure(testimony->witness);
    testimony->closed[from] = true;
    testimony->closed[side_opposite(from)] |= is_reset;
}

void testimony_peer_closed(struct testimony *testimony, enum side side, bool is_reset)
{
    if (testimony && side == SIDE_CLIENT)
        record_close(testimony, SIDE_CLIENT, is_reset);
    if (testimony && testimony->follower.watch)
        watch_close(testimony->follower.watch,
                    side == SIDE_CLIENT ? PARTING_CLIENT : PARTING_SERVER, now());
    if (is_judged(testimony) && !testimony->signs[side].ended_us) {
        testimony->signs[side].ended_us = now();
        testimony->signs[side].is_reset = is_reset;
        testimony->signs[side_opposite(side)].packet_us = now();
        pass_signs(testimony, now());
    }
}

void testimony_proxy_closes(struct testimony *testimony, enum side side, bool is_reset)
{
    if (testimony && side == SIDE_CLIENT)
        record_close(testimony, SIDE_SERVER, is_reset);
    if (testimony && testimony->follower.watch)
        watch_close(testimony->follower.watch, PARTING_PROXY, now());
    if (testimony && testimony->follower.observer)
        observer_proxy_closes(testimony->follower.observer, now());
}

void testimony_free(struct testimony *testimony)
{
    if (!testimony)
        return;
    if (testimony->follower.watch)
        watch_free(testimony->follower.watch, now());
    if (testimony->follower.observer)
        observer_free(testimony->follower.observer, now());
    follower_clear(&testimony->follower);
    g_free(testimony);
}
