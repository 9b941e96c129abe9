#include "proxy/diagnosis/observer.h"

#include "proxy/diagnosis/slots.h"

enum { BRIEF_US = 400000, REACTION_US = 100000, ERROR_SIZE_MAX = 300 };

/* How long a wait has to be if the server's timeout is not known. At the end of a capture it may
 * have run out already, since a close cannot pass a closed window or a dead network. */
#define FINAL_PATIENCE_US SECONDS(5)
#define LIVE_PATIENCE_US SECONDS(75)

/* In the order in which they rule each other out. */
static stream_check *const checks[] = { check_network, check_shutdown_blocked, check_client,
                                        check_server, check_advance };

struct observer *observer_new(struct diagnoser *diagnoser, unsigned connection, const char *client,
                              const char *server)
{
    struct observer *observer = g_new(struct observer, 1);
    *observer = (struct observer){
        .diagnoser = diagnoser,
        .node.data = observer,
        .connection = connection,
        .addresses = { g_strdup(client), g_strdup(server) },
        .parting = PARTING_UNSEEN,
        .error = g_string_new(NULL),
        .progress.first_change.table = g_string_new(NULL),
        .given_timeout_us = diagnoser->sender_timeout_us,
        .fault = g_string_new(NULL),
    };
    g_queue_push_tail_link(&diagnoser->observers, &observer->node);
    return observer;
}

static struct chart *chart_of(const struct observer *observer)
{
    return observer->slot ? observer->slot->chart : NULL;
}

static unsigned lasting_marks(const struct observer *observer)
{
    const struct tcp_signs *signs = observer->signs;
    unsigned marks =
        MARK_CONNECTED | (signs[SIDE_CLIENT].window_closed_us ? MARK_WINDOW_CLOSED : 0);
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        if (observer->silences[side].asked_us && !observer->is_encrypted)
            marks |= MARK_CLIENT_OWES_REPLY << side;
        if (signs_show_loss(&signs[side], &signs[side_opposite(side)]))
            marks |= MARK_PACKETS_LOST;
    }
    return marks;
}

static void measure_silences(struct observer *observer)
{
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        struct silence *silence = &observer->silences[side];
        silence->until_us = observer->now_us;
        int64_t closed_us = MAX(observer->signs[side].window_closed_us, silence->since_us);
        if (observer->signs[side].window_closed_us &&
            observer->now_us - closed_us > silence->window_closed_for_us) {
            silence->window_closed_us = closed_us;
            silence->window_closed_for_us = observer->now_us - closed_us;
        }
    }
}

/* The packets of a capture need not be in order of time. */
static void set_time(struct observer *observer, int64_t now_us)
{
    observer->latest_us = MAX(observer->latest_us, CLAMP(now_us, 1, NEVER / 8));
    if (observer->parting != PARTING_UNSEEN || observer->latest_us == observer->now_us)
        return;
    if (chart_of(observer))
        chart_mark(chart_of(observer), lasting_marks(observer), observer->now_us,
                   observer->latest_us);
    observer->now_us = observer->latest_us;
    measure_silences(observer);
}

static void start_silence(struct observer *observer, enum side side, bool began_earlier)
{
    observer->silences[side] =
        (struct silence){ observer->now_us, observer->now_us, began_earlier,
                          .window_closings = observer->signs[side].window_closed_us != 0 };
}

const struct silence *observer_silence(const struct observer *observer, enum side side,
                                       int64_t slack_us)
{
    const struct silence *present = &observer->silences[side];
    const struct silence *earlier = &observer->earlier_silences[side];
    bool is_recent = observer->now_us - earlier->until_us <= slack_us;
    return is_recent && silence_length(earlier) > silence_length(present) ? earlier : present;
}

/* A server may answer a Terminate with its FIN before the client has sent its own. */
static void note_close(struct observer *observer, enum side side, const struct tcp_signs *signs)
{
    enum parting parting = side == SIDE_CLIENT ? PARTING_CLIENT : PARTING_SERVER;
    if (observer->parting == parting)
        return;
    observer->other_packet_us = signs->packet_us;
    if (observer->parting != PARTING_UNSEEN) {
        observer->other_close_us = signs->ended_us;
    } else if (signs->ended_us || (side == SIDE_CLIENT && observer->client_is_leaving)) {
        observer->parting = parting;
        observer->other_packet_us = 0;
        observer->is_diagnosed = false;
        chart_mark(chart_of(observer), MARK_CLIENT_CLOSED << side, observer->now_us,
                   observer->now_us);
    }
}

static void take_in_signs(struct observer *observer, enum side side, const struct tcp_signs *signs)
{
    struct silence *silence = &observer->silences[side];
    bool spoke = signs->spoke_us != observer->signs[side].spoke_us;
    silence->window_closings += signs->window_closed_us &&
                                signs->window_closed_us != observer->signs[side].window_closed_us;
    observer->signs[side] = *signs;
    if (!spoke)
        return;
    /* Bytes that were not captured may have been sent at any time. */
    if (silence_length(silence) >= BRIEF_US && signs->missed_us != signs->spoke_us)
        observer->earlier_silences[side] = *silence;
    start_silence(observer, side, false);
    chart_mark(chart_of(observer), MARK_CLIENT_SPOKE << side, observer->now_us, observer->now_us);
}

void observer_signs(struct observer *observer, const struct tcp_signs *client,
                    const struct tcp_signs *server, int64_t now_us)
{
    set_time(observer, now_us);
    if (observer->parting == PARTING_UNSEEN) {
        take_in_signs(observer, SIDE_CLIENT, client);
        take_in_signs(observer, SIDE_SERVER, server);
    }
    if (client->ended_us || server->ended_us || observer->parting != PARTING_UNSEEN) {
        note_close(observer, SIDE_CLIENT, client);
        note_close(observer, SIDE_SERVER, server);
    }
}

static int64_t patience_of(const struct observer *observer, bool is_final)
{
    int64_t timeout_us = observer_timeout(observer);
    if (!timeout_us)
        return is_final ? FINAL_PATIENCE_US : LIVE_PATIENCE_US;
    return is_final ? timeout_us : timeout_us + timeout_us / 4;
}

void keep_surer(struct judgement *best, struct judgement next)
{
    bool is_surer = next.diagnosis && (!best->diagnosis || next.certainty > best->certainty);
    diagnosis_free(is_surer ? best->diagnosis : next.diagnosis);
    *best = is_surer ? next : *best;
}

static struct judgement judge(const struct observer *observer, bool is_final)
{
    struct judgement best = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && !best.certainty; i++)
        keep_surer(&best, checks[i](observer, patience_of(observer, is_final)));
    return best;
}

void observer_tick(struct observer *observer, int64_t now_us)
{
    set_time(observer, now_us);
    if (!observer->slot || observer->is_diagnosed)
        return;
    struct judgement judgement = judge(observer, observer->parting != PARTING_UNSEEN);
    observer->is_diagnosed = judgement.certainty != CERTAINTY_SUSPECTED;
    if (observer->is_diagnosed)
        slot_establish(observer->slot, observer, judgement);
    else
        diagnosis_free(judgement.diagnosis);
}

bool observer_is_unwell(const struct observer *observer)
{
    struct judgement judgement = judge(observer, true);
    bool is_suspect = judgement.diagnosis != NULL;
    diagnosis_free(judgement.diagnosis);
    return is_suspect || observer->parting != PARTING_UNSEEN;
}

/* TCP may have shown a silence long before the first message: a capture can begin while the window
 * is closed, and a start that had to wait for a missing packet is told late. */
static void date_back(struct silence *silence, const struct tcp_signs *signs, int64_t start_us)
{
    silence->since_us = CLAMP(MAX(start_us, signs->spoke_us), 1, silence->until_us);
    if (signs->was_closed_for_us && signs->was_closed_us >= silence->since_us) {
        silence->window_closed_us = signs->was_closed_us;
        silence->window_closed_for_us = signs->was_closed_for_us;
        silence->window_closings++;
    }
}

static void start_stream(struct observer *observer, const struct session *session, bool is_joined,
                         int64_t at_us)
{
    observer->is_encrypted = !session;
    observer->is_diagnosed = observer->client_is_done = observer->client_is_leaving = false;
    observer->progress =
        (struct progress){ .first_change = { EVENT_OTHER, 0,
                                             observer->progress.first_change.table } };
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        start_silence(observer, side, is_joined || at_us < observer->now_us);
        observer->earlier_silences[side] = (struct silence){ 0 };
        const struct tcp_signs *signs = &observer->signs[side];
        if (is_joined && signs->was_closed_for_us && signs->was_closed_us >= signs->spoke_us)
            date_back(&observer->silences[side], signs, signs->was_closed_us);
        else if (observer->parting == PARTING_UNSEEN && at_us < observer->now_us)
            date_back(&observer->silences[side], signs, at_us);
    }
    measure_silences(observer);
    observer->slot = slot_start_stream(observer, session);
    const struct silence *client = &observer->silences[SIDE_CLIENT];
    if (client->window_closed_for_us)
        chart_mark(chart_of(observer), MARK_CONNECTED | MARK_WINDOW_CLOSED,
                   client->window_closed_us,
                   client->window_closed_us + client->window_closed_for_us);
}

/* The connection may go on after the server has ended a stream. */
static void end_stream(struct observer *observer, enum parting parting)
{
    if (!observer->slot)
        return;
    enum parting of_connection = observer->parting;
    observer->parting = parting;
    slot_end_stream(observer->slot, observer, judge(observer, true), patience_of(observer, true));
    observer->slot = NULL;
    observer->parting = of_connection;
}

void observer_free(struct observer *observer, int64_t now_us)
{
    set_time(observer, now_us);
    end_stream(observer, observer->parting);
    g_queue_unlink(&observer->diagnoser->observers, &observer->node);
    g_free(observer->addresses[SIDE_CLIENT]);
    g_free(observer->addresses[SIDE_SERVER]);
    g_string_free(observer->error, true);
    g_string_free(observer->progress.first_change.table, true);
    g_string_free(observer->fault, true);
    g_free(observer);
}

/* A server asks at half of its timeout. Two like delays in a row tell that apart from chance. */
static void learn_timeout(struct observer *observer, int64_t delay_us)
{
    if (delay_us >= BRIEF_US / 2 &&
        ABS(delay_us - observer->last_request_after_us) <= delay_us / 10)
        observer->learnt_timeout_us = round_timeout(delay_us + observer->last_request_after_us);
    observer->last_request_after_us = delay_us;
}

static void note_server_request(struct observer *observer, uint64_t position)
{
    const struct silence *silence = &observer->silences[SIDE_CLIENT];
    const struct silence *before = observer_silence(observer, SIDE_CLIENT, REACTION_US);
    /* One request that was due may have crossed the client's last word. */
    bool has_crossed = before != silence && observer->last_request_us <= before->since_us;
    observer->last_request_us = observer->now_us;
    int64_t delay_us = silence_length(has_crossed ? before : silence);
    bool is_seen = !(has_crossed ? before : silence)->began_earlier;
    if (is_seen && !silence->window_closings)
        learn_timeout(observer, delay_us);
    progress_note_request(&observer->progress, position, is_seen ? MAX(delay_us, 1) : 0,
                          is_seen && delay_us < REACTION_US, observer->now_us);
}

/* The packet that closes may hold messages too. */
static bool is_after_close(const struct observer *observer, int64_t at_us)
{
    return observer->parting != PARTING_UNSEEN && at_us > observer->now_us;
}

/* A message that waited for a missing packet is told late, and may have been answered since. */
static void note_request(struct observer *observer, const struct wal_event *event, int64_t at_us)
{
    struct silence *silence = &observer->silences[side_opposite(event->from)];
    if (event->from == SIDE_SERVER && observer->own_pings) {
        observer->own_pings--;
        return;
    }
    if (silence->asked_us || at_us < silence->since_us || is_after_close(observer, at_us))
        return;
    if (event->from == SIDE_SERVER && at_us == observer->now_us)
        note_server_request(observer, event->lsn);
    silence->asked_us = at_us;
    silence->request_delay_us = observer->transit[event->from].delay_us;
}

/* The two clocks differ, so only the gaps between messages can be compared. */
static void note_transit(struct transit *transit, int64_t sent_at, int64_t at_us)
{
    sent_at = CLAMP(sent_at, 0, NEVER / 8);
    int64_t sent_gap_us = sent_at - transit->sent_at;
    bool is_comparable = transit->sent_at && sent_gap_us >= BRIEF_US;
    *transit = (struct transit){ sent_at, at_us,
                                 is_comparable ? at_us - transit->seen_us - sent_gap_us : 0 };
}

static void take_in_event(struct observer *observer, const struct wal_event *event, int64_t at_us)
{
    progress_take_in(&observer->progress, event, observer->now_us);
    if (!types_include(EVENTS_DATA, event->type)) {
        note_transit(&observer->transit[event->from], event->sent_at, at_us);
        if (asks_for_reply(event))
            note_request(observer, event, at_us);
    }
    if (chart_of(observer))
        chart_note_position(chart_of(observer), event->from,
                            event->type == EVENT_ACK ? event->flush : event->lsn, at_us);
}

static void take_in_error(struct observer *observer, const struct session *session,
                          const struct frame *frame)
{
    g_string_printf(
        observer->error, "%.*s %.*s",
        SPAN_FORMAT(span_first(frame_error_field(frame, ERROR_FIELD_CODE), 5)),
        SPAN_FORMAT(span_first(frame_error_field(frame, ERROR_FIELD_MESSAGE), ERROR_SIZE_MAX)));
    if (observer->slot)
        end_stream(observer, PARTING_ERROR);
    else if (session->command->kind == COMMAND_START_LOGICAL)
        slot_refuse_stream(observer, session);
}

void observer_message(struct observer *observer, const struct session *session,
                      const struct frame *frame, const struct wal_event *event, int64_t now_us)
{
    if (observer->parting == PARTING_CLIENT && event->from == SIDE_SERVER &&
        is_after_close(observer, now_us))
        return;
    set_time(observer, now_us);
    bool in_stream = types_include(EVENTS_STREAM, event->type);
    if (!observer->slot && session->stream && (in_stream || frame->type == FRAME_COPY_BOTH))
        start_stream(observer, session, in_stream, now_us);
    if (in_stream && observer->slot)
        take_in_event(observer, event, CLAMP(now_us, 1, observer->latest_us));
    else if (event->from == SIDE_CLIENT && frame->type == FRAME_TERMINATE)
        observer->client_is_leaving = true;
    else if (event->from == SIDE_CLIENT)
        observer->client_is_done |= frame->type == FRAME_COPY_DONE;
    else if (frame->type == FRAME_ERROR)
        take_in_error(observer, session, frame);
    else if (frame->type == FRAME_COMMAND_COMPLETE || frame->type == FRAME_READY)
        end_stream(observer, PARTING_FINISHED);
}

/* Any keepalive or status update may be a request. A server sends no keepalive after its request,
 * and a client's is the first that is not itself an answer. */
void observer_record(struct observer *observer, enum side from, enum record_kind kind,
                     int64_t now_us)
{
    set_time(observer, now_us);
    if (kind == RECORD_COMMAND) {
        end_stream(observer, PARTING_FINISHED);
        return;
    }
    if (is_after_close(observer, now_us))
        return;
    if (!observer->slot)
        start_stream(observer, NULL, true, now_us);
    struct silence *listener = &observer->silences[side_opposite(from)];
    observer->client_is_leaving |= kind == RECORD_GOODBYE;
    if (kind == RECORD_STATUS)
        observer->progress.status_us = observer->now_us;
    if (now_us - listener->since_us >= BRIEF_US / 2 &&
        (kind == RECORD_KEEPALIVE || (kind == RECORD_STATUS && !listener->asked_us)))
        listener->asked_us = MIN(now_us, observer->now_us);
}

void observer_fault(struct observer *observer, const char *rule, int64_t now_us)
{
    g_string_assign(observer->fault, rule);
    observer->fault_us = now_us;
}

void observer_own_ping(struct observer *observer)
{
    observer->own_pings++;
}

void observer_withholds(struct observer *observer, enum side from, int64_t since_us)
{
    if (observer->parting == PARTING_UNSEEN)
        observer->withheld_us[from] = since_us;
}

void observer_proxy_closes(struct observer *observer, int64_t now_us)
{
    set_time(observer, now_us);
    if (observer->parting == PARTING_UNSEEN)
        observer->parting = PARTING_PROXY;
}
