#include "proxy/witness/witness.h"

#include "base/clock.h"
#include "proxy/net/address.h"
#include "proxy/witness/blanker.h"
#include "proxy/witness/follower.h"

enum { TICK_US = 50000, BLANKED_AT_ONCE = 64 << 10, POSTGRES_PORT = 5432 };

struct witness {
    struct journal *journal;
    struct recording *recording;
    struct audit *audit;
    struct event *ticker;
    bool audits;
    GHashTable *causes; /* by slot; NULL unless it diagnoses */
};

struct testimony {
    struct witness *witness;
    struct track track; /* has no recording unless it is captured */
    struct blanker blanker;
    bool closed[2]; /* in the capture, by the side that sends */
    struct follower follower;
};

static int64_t now(void)
{
    return unix_time_of(g_get_monotonic_time());
}

static void note_cause(struct witness *witness, const struct finding *finding)
{
    static const char *const kinds[CAUSE_COUNT] = { [CAUSE_CLIENT_NOT_REPLYING] = "timeout",
                                                    [CAUSE_SLOT_NOT_ADVANCING] = "idle",
                                                    [CAUSE_POISON_MESSAGE] = "loop",
                                                    [CAUSE_SHUTDOWN_BLOCKED] = "shutdown" };
    for (int cause = 0; witness->causes && finding->slot && cause < CAUSE_COUNT; cause++) {
        if (g_strcmp0(kinds[cause], finding->kind) == 0 &&
            !g_hash_table_contains(witness->causes, finding->slot))
            g_hash_table_insert(witness->causes, g_strdup(finding->slot), GINT_TO_POINTER(cause));
    }
}

GPtrArray *witness_diagnoses(struct witness *witness)
{
    GPtrArray *diagnoses = g_ptr_array_new_with_free_func(diagnosis_free);
    if (!witness || !witness->causes)
        return diagnoses;
    GHashTableIter each;
    g_hash_table_iter_init(&each, witness->causes);
    for (void *slot, *cause; g_hash_table_iter_next(&each, &slot, &cause);) {
        struct diagnosis *diagnosis = diagnosis_new(GPOINTER_TO_INT(cause));
        diagnosis->slot = g_strdup(slot);
        diagnosis->proxy = witness->journal->name;
        g_ptr_array_add(diagnoses, diagnosis);
    }
    return diagnoses;
}

static void report_finding(void *context, const struct finding *finding)
{
    note_cause(context, finding);
    if (!((struct witness *)context)->audits)
        return;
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

static void on_tick(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *context)
{
    struct witness *witness = context;
    audit_tick(witness->audit, now());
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
    witness->audits = setup->audits;
    if (setup->diagnoses)
        witness->causes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (setup->audits || setup->diagnoses) {
        witness->audit = audit_new(setup->sender_timeout_us, report_finding, witness);
        witness->ticker = event_new(base, -1, EV_PERSIST, on_tick, witness);
        event_add(witness->ticker, &(struct timeval){ .tv_usec = TICK_US });
    }
    return witness;
}

void witness_free(struct witness *witness)
{
    if (witness && witness->audit) {
        g_autoptr(GString) summary = g_string_new(NULL);
        audit_append_summary(summary, witness->audit);
        if (witness->audits)
            journal_note(witness->journal, 0, "%s", summary->str);
        journal_flush(witness->journal);
        event_free(witness->ticker);
        audit_free(witness->audit);
        g_clear_pointer(&witness->causes, g_hash_table_unref);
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
                                const char *server)
{
    struct testimony *testimony = g_new0(struct testimony, 1);
    testimony->witness = witness;
    if (witness->recording)
        open_track(&testimony->track, witness->recording, client_fd);
    if (witness->audit)
        follower_init(&testimony->follower, watch_new(witness->audit, connection, server));
    return testimony;
}

struct watch *testimony_watch(const struct testimony *testimony)
{
    return testimony->follower.watch;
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

void testimony_delivered(struct testimony *testimony, enum side to, const struct iovec *pieces,
                         int count, size_t size)
{
    size_t offered = 0;
    for (int i = 0; i < count; i++)
        offered += pieces[i].iov_len;
    if (testimony->follower.watch && to == SIDE_CLIENT)
        watch_client_is_full(testimony->follower.watch, size < offered);
    for (; size; pieces++) {
        struct span piece = { pieces->iov_base, MIN(pieces->iov_len, size) };
        if (to == SIDE_CLIENT)
            record(testimony, SIDE_SERVER, piece);
        if (testimony->follower.watch)
            follower_take(&testimony->follower, side_opposite(to), piece, now());
        size -= piece.size;
    }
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
}

void testimony_proxy_closes(struct testimony *testimony, enum side side, bool is_reset)
{
    if (testimony && side == SIDE_CLIENT)
        record_close(testimony, SIDE_SERVER, is_reset);
    if (testimony && testimony->follower.watch)
        watch_close(testimony->follower.watch, PARTING_PROXY, now());
}

void testimony_free(struct testimony *testimony)
{
    if (testimony && testimony->follower.watch) {
        watch_free(testimony->follower.watch, now());
        follower_clear(&testimony->follower);
    }
    g_free(testimony);
}
