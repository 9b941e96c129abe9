#include "harness/decode/live/manual.h"

#include "base/terminal.h"
#include "decoder/events/scalars.h"
#include "harness/decode/live/connect.h"
#include "harness/decode/live/progress.h"
#include "harness/decode/printer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

struct waiting_event {
    enum event_type type;
    uint64_t position;
    bool completes;
};

struct watch {
    struct manual *manual;
    uint64_t wanted;
    uint64_t confirmed;
    GError *error;
};

/* A condition: the slot has reached the wanted position, or cannot be looked at. */
static bool look_at_slot(void *context)
{
    struct watch *watch = context;
    const struct slot_request *request = watch->manual->request;
    g_autoptr(PGresult) result = sql_query(
        watch->manual->sql,
        "select confirmed_flush_lsn from pg_catalog.pg_replication_slots where slot_name = $1",
        (const char *[]){ request->slot, NULL }, request_deadline(request), &watch->error);
    if (PQntuples(result) == 1)
        watch->confirmed = lsn_of_span(span_of_text(PQgetvalue(result, 0, 0)));
    return !result || watch->confirmed >= watch->wanted;
}

static bool await_slot(struct manual *manual, uint64_t wanted, uint64_t *confirmed, GError **error)
{
    struct watch watch = { manual, wanted, 0, NULL };
    loop_poll(manual->sql->loop, look_at_slot, &watch, deadline_in(SECONDS(2)));
    *confirmed = watch.confirmed;
    g_autoptr(GError) cause = watch.error;
    return !cause || no_verdict(error, "cannot read the slot's position: %s", cause->message);
}

struct manual *manual_new(struct loop *loop, const struct slot_request *request, GError **error)
{
    struct manual *manual = g_new0(struct manual, 1);
    manual->request = request;
    manual->sql = connect_beside(loop, request, error);
    uint64_t confirmed = 0;
    if (!manual->sql || !await_slot(manual, 0, &confirmed, error)) {
        manual_free(manual);
        return NULL;
    }
    print_note("confirmed_flush_lsn is %s. Enter acknowledges the next event, and Ctrl-D leaves.",
               lsn_text(confirmed).text);
    return manual;
}

void manual_free(struct manual *manual)
{
    if (!manual)
        return;
    sql_free(manual->sql);
    g_queue_clear_full(&manual->waiting, g_free);
    g_free(manual);
}

void manual_note_printed(struct manual *manual, const struct wal_event *event)
{
    const struct waiting_event waiting = { event->type, event_ack_position(event),
                                           event_completes(event) };
    g_queue_push_tail(&manual->waiting, g_memdup2(&waiting, sizeof waiting));
}

bool manual_wants_input(const struct manual *manual)
{
    return !manual->input_ended && manual->enters < MANUAL_WAITING_MAX;
}

static void read_enters(struct manual *manual)
{
    char typed[4096];
    ssize_t size = read(STDIN_FILENO, typed, sizeof typed);
    manual->input_ended = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
    for (ssize_t i = 0; i < size; i++)
        manual->enters += typed[i] == '\n';
    if (manual->enters > manual->waiting.length && isatty(STDIN_FILENO)) {
        manual->enters = manual->waiting.length;
        print_note("no event is waiting to be acknowledged");
    }
}

bool manual_is_due(struct manual *manual)
{
    while (manual_wants_input(manual) &&
           poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) > 0)
        read_enters(manual);
    return manual->enters && manual->waiting.length;
}

static void tell_outcome(const struct waiting_event *event, uint64_t before, uint64_t after)
{
    const char *meaning = after < event->position ? "the ACK has not reached the server"
                          : event->completes      ? "this will not be sent again"
                                                  : "its transaction would be sent again, whole";
    print_note("acknowledged %s at %s: confirmed_flush_lsn %s %s; %s", event_type_name(event->type),
               lsn_text(event->position).text, after == before ? "stays at" : "moved to",
               lsn_text(after).text, meaning);
}

bool manual_acknowledge_next(struct manual *manual, ack_sender send, void *context, GError **error)
{
    g_autofree struct waiting_event *event = g_queue_pop_head(&manual->waiting);
    manual->enters--;
    uint64_t before = 0;
    uint64_t after = 0;
    if (!await_slot(manual, 0, &before, error))
        return false;
    if (!event->position) {
        print_note("%s has no position to acknowledge: confirmed_flush_lsn stays at %s",
                   event_type_name(event->type), lsn_text(before).text);
        return true;
    }
    if (!send(context, event->position, error) ||
        !await_slot(manual, event->position, &after, error))
        return false;
    tell_outcome(event, before, after);
    return true;
}
