#include "harness/decode/live/live.h"

#include "base/terminal.h"
#include "base/units.h"
#include "decoder/events/scalars.h"
#include "harness/clients/feedback.h"
#include "harness/decode/live/connect.h"
#include "harness/decode/live/manual.h"
#include "harness/decode/live/pacing.h"
#include "harness/decode/live/progress.h"

#include <unistd.h>

#define RESUME_ADVICE "Run the command again: whatever was not acknowledged will be sent again."

/* libpq reads up to 16 kB at a time, so a smaller read has emptied the socket. */
enum { SHORT_READ_SIZE = 8 << 10, ROUND_SIZE_MAX = 256 << 10, FRAMING_SIZE = 5 };

struct live {
    const struct slot_request *request;
    struct printer *printer;
    struct loop *loop;
    struct slot_stream source;
    struct manual *manual; /* NULL in the other modes */
    struct pacing pacing;
    size_t batch_size; /* read since the socket was last empty */

    uint64_t until;
    bool passed_until;
    int64_t ends_at_us; /* NEVER until the stream has reached `until` */
    struct progress progress;
    uint64_t written;      /* the progress that has reached stdout */
    uint64_t acknowledged; /* under --ack auto */
    uint64_t server_position;
    bool reply_is_due;
    bool wants_keepalive;
    int64_t spoke_at_us;
    int64_t heard_at_us;
    uint64_t unparsed;
};

/* An error in the data, a name or the slot's state comes again at the same place. */
static bool is_lasting(const char *code)
{
    return g_regex_match_simple("^(0A|22|42|54|55000)", code, 0, 0);
}

static bool lose_connection(struct live *live, GError **error)
{
    PGconn *pg = live->source.sql->pg;
    if (sql_ran_out_of_memory(live->source.sql))
        return no_verdict(error, "walfault has " OUT_OF_MEMORY_TEXT
                                 ".\nGive it more, and run the command again.");
    g_autoptr(PGresult) result = PQisBusy(pg) ? NULL : PQgetResult(pg);
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (code) {
        g_autofree char *text = explain_server_error(result);
        return no_verdict(error, "lost the connection's stream: %s%s", text,
                          is_lasting(code) ? "" : "\n" RESUME_ADVICE);
    }
    return no_verdict(
        error, "lost the connection: the server, or something on the way, closed it.\n"
               "The server's log tells a shutdown from its wal_sender_timeout.\n" RESUME_ADVICE);
}

/* The write position moves no slot, but a server that is shutting down waits for it. */
static bool send_status(struct live *live, uint64_t flush, bool wants_reply, GError **error)
{
    struct wal_event status = {
        .write = flush ? flush : live->server_position,
        .flush = flush,
        .apply = flush,
        .flags = wants_reply ? EVENT_FLAG_REPLY : 0,
    };
    bool is_sent = feedback_send(live->source.sql, &status);
    live->spoke_at_us = g_get_monotonic_time();
    live->reply_is_due = false;
    printer_add(live->printer, &status, 0);
    return is_sent || lose_connection(live, error);
}

static bool send_manual_ack(void *live, uint64_t position, GError **error)
{
    return send_status(live, position, false, error);
}

/* A request for a reply can be stuck behind a backlog, so waiting for one is not enough. */
static int64_t heartbeat_due_at(const struct live *live)
{
    int64_t interval_us = SECONDS(10);
    if (live->source.sender_timeout_us)
        interval_us = MIN(interval_us, live->source.sender_timeout_us / 3);
    if (live->request->timeout_us)
        interval_us = MIN(interval_us, live->request->timeout_us / 3);
    return live->spoke_at_us + interval_us;
}

static bool speak_if_due(struct live *live, GError **error)
{
    bool has_news = live->request->ack == ACK_AUTO && live->written > live->acknowledged;
    if (has_news)
        live->acknowledged = live->written;
    int64_t now_us = g_get_monotonic_time();
    bool asks = live->wants_keepalive || now_us >= heartbeat_due_at(live);
    live->wants_keepalive = false;
    return !(has_news || asks || live->reply_is_due) ||
           send_status(live, live->acknowledged, asks, error);
}

/* Is true, with output left, after a signal. */
static bool write_output(struct live *live, GError **error)
{
    while (!printer_flush_by(live->printer, live->loop, heartbeat_due_at(live))) {
        if (live->loop->interrupted_by)
            return true;
        if (!printer_check(live->printer, error) || !speak_if_due(live, error))
            return false;
        live->heard_at_us = g_get_monotonic_time();
    }
    live->written = live->progress.complete;
    return true;
}

static bool has_reached_end(const struct live *live)
{
    return live->passed_until ||
           (live->ends_at_us != NEVER && g_get_monotonic_time() >= live->ends_at_us);
}

/* Faults on the way must not spoil the end. After the last commit a proxy may yet repeat it, or
 * deliver an earlier one; the next keepalive shows that it has not. And where that keepalive or the
 * commit was dropped, a second of silence has to do. */
static void plan_end(struct live *live, const struct wal_event *event)
{
    bool is_keepalive = event->type == EVENT_KEEPALIVE;
    bool has_reached = progress_has_reached(&live->progress, live->until);
    live->wants_keepalive = has_reached && !is_keepalive;
    if (has_reached)
        live->ends_at_us = is_keepalive ? 0 : deadline_in(SECONDS(1));
    else if (is_keepalive && event->lsn >= live->until)
        live->ends_at_us = MIN(live->ends_at_us, deadline_in(SECONDS(1)));
    else
        live->ends_at_us = NEVER;
}

static void take_event(struct live *live, const struct wal_event *event)
{
    live->passed_until = progress_would_pass(&live->progress, event, live->until);
    if (live->passed_until)
        return;
    progress_note(&live->progress, event);
    plan_end(live, event);
    printer_add(live->printer, event, 0);
    if (event->type == EVENT_KEEPALIVE) {
        live->server_position = event->lsn;
        live->reply_is_due |= event->flags & EVENT_FLAG_REPLY;
    } else if (live->manual && types_include(EVENTS_DATA, event->type)) {
        manual_note_printed(live->manual, event);
    }
    if (event->error.at && !live->unparsed++)
        print_note("cannot parse the message at %s: %.*s; it is printed as raw",
                   lsn_text(event->lsn).text, SPAN_FORMAT(event->error));
}

static bool take_message(struct live *live, struct span body, GError **error)
{
    struct wal_event event;
    stream_read(live->source.stream, SIDE_SERVER, body, &event);
    do {
        take_event(live, &event);
        if (printer_is_full(live->printer) && !write_output(live, error))
            return false;
    } while (event.is_bundled && !live->passed_until && !live->loop->interrupted_by &&
             stream_read_next(live->source.stream, &event));
    return true;
}

static bool wants_messages(const struct live *live)
{
    return !has_reached_end(live) && !live->loop->interrupted_by &&
           !(live->manual && live->manual->waiting.length >= MANUAL_WAITING_MAX);
}

/* Reads once, takes the whole messages that libpq then has, and adds their size to `*size`. */
static bool take_one_read(struct live *live, size_t *size, GError **error)
{
    PGconn *pg = live->source.sql->pg;
    bool connected = PQconsumeInput(pg);
    while (wants_messages(live)) {
        char *body = NULL;
        int body_size = PQgetCopyData(pg, &body, true);
        if (body_size <= 0)
            return (body_size == 0 && connected) || lose_connection(live, error);
        *size += FRAMING_SIZE + (size_t)body_size;
        bool taken = take_message(live, (struct span){ (uint8_t *)body, (size_t)body_size }, error);
        PQfreemem(body);
        if (!taken)
            return false;
    }
    return true;
}

/* TLS hands over one message for each read, however many have come. */
static bool take_what_has_come(struct live *live, size_t *size, GError **error)
{
    size_t enough = PQsslInUse(live->source.sql->pg) ? 1 : SHORT_READ_SIZE;
    for (size_t before = 0; wants_messages(live); before = *size) {
        if (!take_one_read(live, size, error))
            return false;
        if (*size - before < enough || *size >= ROUND_SIZE_MAX)
            break;
    }
    return true;
}

static void note_wake(evutil_socket_t fd, short what G_GNUC_UNUSED, void *live)
{
    if (fd != STDIN_FILENO)
        ((struct live *)live)->heard_at_us = g_get_monotonic_time();
}

struct wait {
    struct event *events[2];
};

static bool has_fired(void *context)
{
    const struct wait *wait = context;
    for (size_t i = 0; i < G_N_ELEMENTS(wait->events); i++) {
        if (wait->events[i] && !event_pending(wait->events[i], EV_READ, NULL))
            return true;
    }
    return false;
}

static void wait_for_input(struct live *live, bool for_server, int64_t deadline_us)
{
    const int fds[] = {
        for_server ? PQsocket(live->source.sql->pg) : -1,
        live->manual && manual_wants_input(live->manual) ? STDIN_FILENO : -1,
    };
    struct wait wait = { { NULL } };
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        if (fds[i] >= 0) {
            wait.events[i] = event_new(live->loop->base, fds[i], EV_READ, note_wake, live);
            event_add(wait.events[i], NULL);
        }
    }
    loop_wait(live->loop, has_fired, &wait, deadline_us);
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        g_clear_pointer(&wait.events[i], event_free);
}

static bool pause_after_round(struct live *live, size_t size, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    if (size || !wants_messages(live))
        live->heard_at_us = now_us;
    int64_t timeout_us = live->request->timeout_us;
    live->source.is_silent = timeout_us && now_us - live->heard_at_us >= timeout_us;
    if (live->source.is_silent)
        return no_verdict(error,
                          "lost the connection: the server has been silent for %s "
                          "(--timeout).\n" RESUME_ADVICE,
                          duration_text(timeout_us).text);

    live->batch_size += size;
    if (size >= ROUND_SIZE_MAX || (live->manual && manual_is_due(live->manual))) {
        wait_for_input(live, false, now_us);
        return true;
    }
    int64_t pause_us = pacing_next_pause(&live->pacing, live->batch_size, now_us);
    live->batch_size = 0;
    if (pause_us && wants_messages(live))
        wait_for_input(live, false, now_us + pause_us);
    else if (wants_messages(live))
        wait_for_input(live, true, MIN(live->ends_at_us, heartbeat_due_at(live)));
    else
        wait_for_input(live, false, live->manual ? heartbeat_due_at(live) : now_us);
    return true;
}

static bool is_done(struct live *live)
{
    struct manual *manual = live->manual;
    if (live->loop->interrupted_by || !manual)
        return live->loop->interrupted_by || has_reached_end(live);
    if (manual_is_due(manual))
        return false;
    bool is_stuck = manual->input_ended && manual->waiting.length >= MANUAL_WAITING_MAX;
    if (is_stuck || has_reached_end(live))
        return manual->input_ended || !manual->waiting.length;
    /* Without --until, the end of the input ends the run, once the backlog has been shown. */
    return manual->input_ended && live->until == UINT64_MAX &&
           progress_has_reached(&live->progress, live->source.end_of_wal);
}

static bool follow(struct live *live, GError **error)
{
    for (;;) {
        size_t size = 0;
        if (!take_what_has_come(live, &size, error) || !write_output(live, error))
            return false;
        if (live->manual && !live->loop->interrupted_by && manual_is_due(live->manual) &&
            !manual_acknowledge_next(live->manual, send_manual_ack, live, error))
            return false;
        if (!speak_if_due(live, error) || !write_output(live, error))
            return false;
        if (is_done(live))
            return true;
        if (!pause_after_round(live, size, error))
            return false;
    }
}

static bool start(struct live *live, GError **error)
{
    const struct slot_request *request = live->request;
    if (!slot_stream_open(&live->source, live->loop, request, error))
        return false;
    live->until = request->until_now ? live->source.end_of_wal : request->until;
    live->pacing = pacing_new(PQsocket(live->source.sql->pg));
    live->spoke_at_us = live->heard_at_us = g_get_monotonic_time();
    if (request->ack == ACK_MANUAL)
        live->manual = manual_new(live->loop, request, error);
    return request->ack != ACK_MANUAL || live->manual;
}

bool live_decode(const struct slot_request *request, struct printer *printer, GError **error)
{
    g_autoptr(Loop) loop = loop_new();
    struct live live = {
        .request = request, .printer = printer, .loop = loop, .ends_at_us = NEVER
    };
    g_autoptr(GError) cause = NULL;
    if (start(&live, &cause))
        follow(&live, &cause);

    /* A wait that a signal ended is no failure, and a second signal ends the waits below. */
    if (loop->interrupted_by)
        g_clear_error(&cause);
    int64_t deadline_us = loop->interrupted_by ? deadline_in(SECONDS(1)) : NEVER;
    loop->interrupted_by = 0;
    printer_flush_by(printer, loop, deadline_us);
    manual_free(live.manual);
    slot_stream_close(&live.source);

    if (cause) {
        cause->code = live.unparsed ? STATUS_FAILED : cause->code;
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return printer_check(printer, error) &&
           (!live.unparsed || fail(error,
                                   "the stream is malformed: %" G_GUINT64_FORMAT
                                   " of its messages could not be parsed",
                                   live.unparsed));
}
