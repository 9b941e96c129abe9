#include "proxy/audit/watch.h"

static const struct check *const checks[] = { &check_repeats, &check_coverage, &check_silence,
                                              &check_idle,    &check_shutdown, &check_loop };

#define RUN_CHECKS(step, ...)                                                                      \
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {                                            \
        if (checks[i]->step)                                                                       \
            checks[i]->step(__VA_ARGS__);                                                          \
    }

struct watch *watch_new(struct audit *audit, unsigned connection, const char *server)
{
    struct watch *watch = g_new0(struct watch, 1);
    watch->audit = audit;
    watch->node.data = watch;
    watch->connection = connection;
    watch->parting = PARTING_UNSEEN;
    watch->server = g_strdup(server);
    watch->last_data.table = g_string_new(NULL);
    watch->error = g_string_new(NULL);
    watch->fault = g_string_new(NULL);
    g_queue_push_tail_link(&audit->watches, &watch->node);
    return watch;
}

static void start_run(struct watch *watch, const struct session *session)
{
    struct run *run = &watch->run;
    *run = (struct run){ .slot = slot_get(watch->audit, watch->server, session->slot),
                         .start = session->command->start };
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        run->quiet[side] = (struct quiet){ .since_us = watch->now_us,
                                           .asked_us = NEVER,
                                           .last = { EVENT_OTHER, 0, g_string_new(NULL) } };
    watch->last_data.type = EVENT_OTHER;
    watch->audit->streams++;
    RUN_CHECKS(start, watch)
    if (run->slot->streams++ == 0)
        run->slot->reached = run->start;
}

static void end_run(struct watch *watch, enum parting parting)
{
    struct run *run = &watch->run;
    if (!run->slot)
        return;
    RUN_CHECKS(end, watch, parting)
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        g_string_free(run->quiet[side].last.table, true);
    g_clear_pointer(&run->slot, slot_unref);
    g_string_truncate(watch->error, 0);
}

/* The packets of a capture need not be in order of time. */
static void set_time(struct watch *watch, int64_t now_us)
{
    watch->now_us = MAX(watch->now_us, MIN(now_us, NEVER / 4));
}

void watch_tick(struct watch *watch, int64_t now_us)
{
    set_time(watch, now_us);
    if (watch->run.slot && !watch->run.client_is_done && watch->parting == PARTING_UNSEEN)
        RUN_CHECKS(tick, watch)
}

void watch_close(struct watch *watch, enum parting parting, int64_t now_us)
{
    if (watch->parting != PARTING_UNSEEN)
        return;
    set_time(watch, now_us);
    if (watch->run.slot)
        RUN_CHECKS(close, watch, parting)
    /* A capture has no ticks of its own, so what was due before the close is said now. */
    watch_tick(watch, now_us);
    watch->parting = parting;
}

void watch_free(struct watch *watch, int64_t now_us)
{
    watch_tick(watch, now_us);
    end_run(watch, watch->parting);
    g_queue_unlink(&watch->audit->watches, &watch->node);
    g_free(watch->server);
    g_string_free(watch->last_data.table, true);
    g_string_free(watch->error, true);
    g_string_free(watch->fault, true);
    g_free(watch);
}

static void take_in_commit(struct watch *watch, struct commit commit)
{
    struct slot *slot = watch->run.slot;
    GList *owed = slot_find_owed(slot, commit.position);
    if (owed) {
        g_free(owed->data);
        g_queue_delete_link(&slot->owed, owed);
    }
    if (!slot->first_commit)
        slot->first_commit = commit.position;
    if (!watch->run.first_commit)
        watch->run.first_commit = commit.position;
    slot->last_commit = MAX(slot->last_commit, commit.position);
    watch->run.last_commit = MAX(watch->run.last_commit, commit.position);
}

static void take_in_server_event(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    struct slot *slot = run->slot;
    slot->reached = MAX(slot->reached, MAX(event->lsn, event->end_lsn));
    slot->first_sent_at = slot->first_sent_at ? slot->first_sent_at : event->sent_at;
    run->first_position = run->first_position ? run->first_position : event->lsn;
    if (event->type == EVENT_KEEPALIVE)
        return;
    mention_set(&watch->last_data, event);
    run->first_data = run->first_data ? run->first_data : event->lsn;
    if (types_include(EVENTS_TXN_START | EVENTS_TXN_END, event->type)) {
        run->in_txn = types_include(EVENTS_TXN_START, event->type);
        run->open_xid = event->xid;
    }
    if (!watch->in_doubt)
        slot_owe(slot, commit_announced_by(event));
    if (commit_made_by(event).position)
        take_in_commit(watch, commit_made_by(event));
}

static void take_in(struct watch *watch, const struct wal_event *event)
{
    struct run *run = &watch->run;
    struct quiet *speaker = &run->quiet[event->from];
    struct quiet *listener = &run->quiet[side_opposite(event->from)];
    speaker->since_us = watch->now_us;
    speaker->asked_us = NEVER;
    speaker->reported = QUIET_UNREPORTED;
    mention_set(&speaker->last, event);
    if (asks_for_reply(event) && !watch->is_own_ping)
        listener->asked_us = MIN(listener->asked_us, watch->now_us);
    if (event->from == SIDE_SERVER) {
        take_in_server_event(watch, event);
        return;
    }
    run->flush = event->flush;
    run->slot->acknowledged = MAX(run->slot->acknowledged, event->flush);
}

static void keep_error(struct watch *watch, const struct frame *frame)
{
    append_span(watch->error, span_first(frame_error_field(frame, ERROR_FIELD_MESSAGE), 200));
}

static void follow_protocol(struct watch *watch, enum side from, const struct frame *frame)
{
    if (from == SIDE_CLIENT) {
        watch->run.client_is_done |=
            frame->type == FRAME_COPY_DONE || frame->type == FRAME_TERMINATE;
        watch->run.quiet[SIDE_CLIENT].since_us = watch->now_us;
    } else if (frame->type == FRAME_ERROR) {
        keep_error(watch, frame);
        end_run(watch, PARTING_ERROR);
    } else if (frame->type == FRAME_COMMAND_COMPLETE || frame->type == FRAME_READY) {
        end_run(watch, PARTING_FINISHED);
    }
}

/* Clients often try to create a slot that exists, so only a success makes it a new one. */
static void follow_commands(struct watch *watch, const struct session *session,
                            const struct frame *frame, enum side from)
{
    const struct command *command = session->command;
    bool replaces = command->kind == COMMAND_CREATE_SLOT || command->kind == COMMAND_DROP_SLOT;
    if (replaces && command->slot && from == SIDE_SERVER && frame->type == FRAME_COMMAND_COMPLETE)
        slot_forget(watch->audit, watch->server, command->slot);
}

void watch_message(struct watch *watch, const struct session *session, const struct frame *frame,
                   const struct wal_event *event, int64_t now_us)
{
    if (watch->parting == PARTING_CLIENT && event->from == SIDE_SERVER)
        return;
    watch_tick(watch, now_us);
    bool in_stream = types_include(EVENTS_STREAM, event->type);
    if (!watch->run.slot && session->stream && (in_stream || frame->type == FRAME_COPY_BOTH))
        start_run(watch, session);
    if (!watch->run.slot) {
        follow_commands(watch, session, frame, event->from);
    } else if (!in_stream) {
        follow_protocol(watch, event->from, frame);
    } else {
        watch->is_own_ping =
            watch->own_pings && event->from == SIDE_SERVER && asks_for_reply(event);
        watch->own_pings -= watch->is_own_ping;
        RUN_CHECKS(event, watch, event)
        take_in(watch, event);
    }
}

void watch_doubt(struct watch *watch)
{
    watch->in_doubt = true;
    if (watch->run.slot)
        g_queue_clear_full(&watch->run.slot->owed, g_free);
}

/* The start of the stream may itself be undelivered, so the slot is looked up. */
void watch_sent(struct watch *watch, const struct session *session, const struct wal_event *event)
{
    struct commit commit =
        event->type == EVENT_BEGIN ? commit_announced_by(event) : commit_made_by(event);
    if (!commit.position)
        return;
    struct slot *slot = slot_get(watch->audit, watch->server, session->slot);
    slot_owe(slot, commit);
    slot_unref(slot);
}

void watch_fault(struct watch *watch, const char *rule, int64_t now_us)
{
    g_string_assign(watch->fault, rule);
    watch->fault_us = now_us;
}

void watch_own_ping(struct watch *watch)
{
    watch->own_pings++;
}

void watch_client_is_full(struct watch *watch, bool is_full)
{
    if (!watch->client_is_full)
        watch->full_since_us = watch->now_us;
    watch->client_is_full = is_full;
}

void watch_undelivered(struct watch *watch, enum side from, int64_t since_us)
{
    watch->undelivered_us[from] = since_us;
}
