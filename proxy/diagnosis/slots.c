#include "proxy/diagnosis/slots.h"

/* A client that reconnects at once may find its own old walsender still there. */
#define RACE_US SECONDS(1)

enum { SWEEP_LENGTH_MIN = 4096 };

#define OBJECT_IN_USE "55006"
#define OPERATOR_INTERVENTION "57"

static void slot_history_free(void *data)
{
    struct slot_history *slot = data;
    g_free(slot->name);
    g_free(slot->server);
    g_free(slot->client_host);
    g_free(slot->chart);
    g_free(slot->doubt);
    diagnosis_free(slot->first_cause);
    diagnosis_free(slot->refusals.diagnosis);
    g_free(slot);
}

struct diagnoser *diagnoser_new(int64_t sender_timeout_us, bool draws)
{
    struct diagnoser *diagnoser = g_new(struct diagnoser, 1);
    *diagnoser = (struct diagnoser){
        .sender_timeout_us = MIN(sender_timeout_us, NEVER / 8),
        .draws = draws,
        .slots = g_ptr_array_new_with_free_func(slot_history_free),
        .named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sweep_length = SWEEP_LENGTH_MIN,
    };
    return diagnoser;
}

void diagnoser_free(struct diagnoser *diagnoser)
{
    if (!diagnoser)
        return;
    g_hash_table_unref(diagnoser->named);
    g_ptr_array_unref(diagnoser->slots);
    g_free(diagnoser);
}

void diagnoser_tick(struct diagnoser *diagnoser, int64_t now_us)
{
    diagnoser->now_us = now_us;
    for (const GList *node = diagnoser->observers.head; node; node = node->next)
        observer_tick(node->data, now_us);
}

void diagnoser_finish(struct diagnoser *diagnoser)
{
    diagnoser->is_finished = true;
}

static char *slot_key(const char *server, const char *name)
{
    return g_strconcat(server, " ", name, NULL);
}

/* Each table sync has a slot of its own, so those that are unused and well have to be forgotten. */
static void sweep(struct diagnoser *diagnoser)
{
    GPtrArray *slots = diagnoser->slots;
    for (guint i = slots->len; i-- > 0;) {
        const struct slot_history *slot = slots->pdata[i];
        if (slot->open_streams || slot->first_cause || slot->refusals.diagnosis)
            continue;
        g_autofree char *key = slot_key(slot->server, slot->name);
        g_hash_table_remove(diagnoser->named, key);
        g_ptr_array_remove_index(slots, i);
    }
    diagnoser->sweep_length = MAX(SWEEP_LENGTH_MIN, 2 * slots->len);
}

static char *host_of(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon ? g_strndup(address, (size_t)(colon - address)) : g_strdup(address);
}

static struct slot_history *add_slot(const struct observer *observer, const char *name)
{
    struct diagnoser *diagnoser = observer->diagnoser;
    if (diagnoser->slots->len >= diagnoser->sweep_length)
        sweep(diagnoser);
    const struct silence *silence = &observer->silences[SIDE_CLIENT];
    int64_t shown_us = silence->window_closed_for_us ? silence->window_closed_us : observer->now_us;
    struct slot_history *slot = g_new(struct slot_history, 1);
    *slot = (struct slot_history){
        .name = g_strdup(name),
        .server = g_strdup(observer->addresses[SIDE_SERVER]),
        .client_host = host_of(observer->addresses[SIDE_CLIENT]),
        .is_encrypted = observer->is_encrypted,
        .first_us = observer->now_us,
        .chart = diagnoser->draws ? chart_new(shown_us) : NULL,
    };
    g_ptr_array_add(diagnoser->slots, slot);
    if (name)
        g_hash_table_insert(diagnoser->named, slot_key(slot->server, name), slot);
    return slot;
}

static struct slot_history *named_slot(const struct observer *observer,
                                       const struct session *session)
{
    g_autofree char *key = slot_key(observer->addresses[SIDE_SERVER], session->slot);
    struct slot_history *slot = g_hash_table_lookup(observer->diagnoser->named, key);
    if (slot)
        return slot;
    slot = add_slot(observer, session->slot);
    slot->was_created = session->created != NULL;
    return slot;
}

/* Under TLS, a stream is taken to go on with the last slot that its host left or had trouble on. */
static struct slot_history *encrypted_slot(const struct observer *observer)
{
    const GPtrArray *slots = observer->diagnoser->slots;
    g_autofree char *host = host_of(observer->addresses[SIDE_CLIENT]);
    for (guint i = slots->len; i-- > 0;) {
        struct slot_history *slot = slots->pdata[i];
        if (slot->is_encrypted && strcmp(slot->client_host, host) == 0 &&
            strcmp(slot->server, observer->addresses[SIDE_SERVER]) == 0 &&
            (!slot->holder || observer_is_unwell(slot->holder)))
            return slot;
    }
    return add_slot(observer, NULL);
}

/* Takes `doubt` over. A slight one does not replace one that leaves the verdict open. */
static void set_doubt(struct slot_history *slot, char *doubt, bool is_slight)
{
    if (slot->does_doubt_last || (is_slight && slot->doubt && !slot->is_doubt_slight)) {
        g_free(doubt);
        return;
    }
    g_free(slot->doubt);
    slot->doubt = doubt;
    slot->is_doubt_slight = is_slight;
}

static void settle_refusals(struct slot_history *slot, int64_t now_us)
{
    const struct streak *streak = &slot->refusals.streak;
    bool is_brief =
        (slot->refusals.is_race ? streak->last_us : now_us) - streak->first_us < RACE_US;
    if (is_brief && !slot->refusals.is_settled) {
        g_clear_pointer(&slot->refusals.diagnosis, diagnosis_free);
        slot->refusals.streak.count = 0;
    }
    slot->refusals.is_settled = slot->refusals.diagnosis != NULL;
}

struct slot_history *slot_start_stream(struct observer *observer, const struct session *session)
{
    struct slot_history *slot = !session        ? encrypted_slot(observer)
                                : session->slot ? named_slot(observer, session)
                                                : add_slot(observer, NULL);
    observer->diagnoser->streams++;
    observer->diagnoser->encrypted_streams += !session;
    if (slot->holder && session)
        slot->holder->replaced_us = observer->now_us;
    slot->holder = observer;
    slot->open_streams++;
    settle_refusals(slot, observer->now_us);
    set_doubt(slot, NULL, false);
    return slot;
}

static void extend_streak(struct streak *streak, uint64_t place, const struct observer *observer)
{
    if (!streak->count || streak->place != place)
        *streak = (struct streak){ .place = place, .first_us = NEVER };
    streak->count++;
    /* A stream is judged when both sides have closed, which need not be in order. */
    if (observer->now_us < streak->first_us) {
        streak->first_us = observer->now_us;
        streak->first_connection = observer->connection;
    }
    if (observer->now_us >= streak->last_us) {
        streak->last_us = observer->now_us;
        streak->last_connection = observer->connection;
    }
}

static void name_parties(struct diagnosis *diagnosis, const struct observer *observer)
{
    diagnosis->client = g_strdup(observer->addresses[SIDE_CLIENT]);
    diagnosis->server = g_strdup(observer->addresses[SIDE_SERVER]);
    diagnosis->is_encrypted = observer->is_encrypted;
    if (observer->fault->len)
        diagnosis_add(diagnosis, observer->fault_us, "The proxy's rule \"%s\" last fired.",
                      observer->fault->str);
}

static struct diagnosis *explain_refusal(const struct slot_history *slot,
                                         const struct observer *observer)
{
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_SLOT_IN_USE, observer->connection, observer->now_us);
    name_parties(diagnosis, observer);
    diagnosis_add(diagnosis, observer->now_us, "The server refused to start the stream: %s.",
                  observer->error->str);
    const struct observer *holder = slot->holder;
    if (holder)
        diagnosis_add_for(
            diagnosis, holder->connection, observer->now_us,
            "This connection, from %s, held the slot%s.", holder->addresses[SIDE_CLIENT],
            holder->parting == PARTING_CLIENT ? ", though its client had closed" : "");
    return diagnosis;
}

void slot_refuse_stream(const struct observer *observer, const struct session *session)
{
    struct slot_history *slot = named_slot(observer, session);
    chart_mark(slot->chart, MARK_REFUSED, observer->now_us, observer->now_us);
    if (!g_str_has_prefix(observer->error->str, OBJECT_IN_USE)) {
        set_doubt(slot,
                  g_strdup_printf("at %s the server refused to start the stream: %s",
                                  log_time(observer->now_us).text, observer->error->str),
                  false);
        return;
    }
    slot->was_held = true;
    extend_streak(&slot->refusals.streak, 0, observer);
    if (slot->refusals.diagnosis)
        return;
    slot->refusals.diagnosis = explain_refusal(slot, observer);
    const struct observer *holder = slot->holder;
    int64_t closed_us = !holder                             ? slot->closed_us
                        : holder->parting == PARTING_CLIENT ? holder->now_us
                                                            : 0;
    slot->refusals.is_race = closed_us && observer->now_us - closed_us < RACE_US;
}

bool slot_is_refused(const struct diagnoser *diagnoser, const struct slot_history *slot)
{
    const struct streak *streak = &slot->refusals.streak;
    bool has_lasted = diagnoser->is_finished || diagnoser->now_us - streak->first_us >= RACE_US;
    return streak->count &&
           (slot->refusals.is_settled || streak->last_us - streak->first_us >= RACE_US ||
            (has_lasted && !slot->refusals.is_race));
}

/* Whatever stops a stream also stops its slot, so a slot that stands still is named last. */
static bool comes_first(const struct diagnosis *one, const struct diagnosis *other)
{
    bool one_follows = one->cause == CAUSE_SLOT_NOT_ADVANCING;
    bool other_follows = other->cause == CAUSE_SLOT_NOT_ADVANCING;
    return one_follows != other_follows ? other_follows : one->since_us <= other->since_us;
}

void slot_establish(struct slot_history *slot, const struct observer *observer,
                    struct judgement judgement)
{
    struct diagnosis *diagnosis = judgement.diagnosis;
    add_ending(diagnosis, observer, judgement.certainty == CERTAINTY_TIMED_OUT);
    name_parties(diagnosis, observer);
    slot->causes |= 1U << diagnosis->cause;
    slot->trouble_us = MAX(slot->trouble_us, observer->now_us);
    bool is_first = !slot->first_cause || comes_first(diagnosis, slot->first_cause);
    diagnosis_free(is_first ? slot->first_cause : diagnosis);
    slot->first_cause = is_first ? diagnosis : slot->first_cause;
}

static struct diagnosis *explain_failures(const struct streak *streak,
                                          const struct observer *observer)
{
    const struct progress *progress = &observer->progress;
    struct diagnosis *diagnosis =
        diagnosis_new(CAUSE_POISON_MESSAGE, observer->connection, streak->first_us);
    diagnosis_add_for(diagnosis, streak->first_connection, streak->first_us,
                      "From here %u streams in a row ended, and each had begun at %s.",
                      streak->count, lsn_text(streak->place).text);
    if (progress->first_commit.position)
        diagnosis_add(diagnosis, observer->now_us, "Each was first sent %s.",
                      commit_phrase(progress->first_commit).text);
    if (progress->first_change.type != EVENT_OTHER)
        diagnosis_add(diagnosis, observer->now_us, "Its first change is %s.",
                      mention_phrase(&progress->first_change).text);
    return diagnosis;
}

/* The server runs ahead of what the client has dealt with, so the last message need not be the same
 * each time. The first one is: it is where the slot stands. */
static void count_failure(struct slot_history *slot, const struct observer *observer)
{
    const struct progress *progress = &observer->progress;
    bool has_error = observer->parting == PARTING_ERROR;
    if (progress->first_commit.position && progress->flush > progress->first_commit.position) {
        slot->failures.count = 0;
        return;
    }
    if (observer->parting == PARTING_UNSEEN || observer->parting == PARTING_FINISHED ||
        observer->client_is_done ||
        (has_error && g_str_has_prefix(observer->error->str, OPERATOR_INTERVENTION)) ||
        !(progress->first_data || has_error || observer->is_encrypted))
        return;
    extend_streak(&slot->failures,
                  progress->first_data ? progress->first_data : progress->first_position, observer);
    if (slot->failures.count >= LOOP_LENGTH && !observer->is_encrypted)
        slot_establish(
            slot, observer,
            (struct judgement){ explain_failures(&slot->failures, observer), CERTAINTY_STUCK });
}

static char *describe_suspicion(const struct diagnosis *diagnosis)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "it is too short to tell whether this is %s. At %s:",
                    cause_name(diagnosis->cause), log_time(diagnosis->since_us).text);
    for (guint i = 0; i < diagnosis->evidence->len; i++)
        g_string_append_printf(text, " %s", diagnosis_clue(diagnosis, i)->text);
    return g_string_free(g_string_append(text, " Capture for longer"), false);
}

static void note_doubt(struct slot_history *slot, const struct observer *observer,
                       const struct diagnosis *suspicion, int64_t patience_us)
{
    const struct progress *progress = &observer->progress;
    int64_t seen_us = observer->now_us - slot->first_us;
    bool keeps_up = observer->is_encrypted || progress->advanced_us ||
                    (progress->flush && progress->flush >= progress->settled);
    if (observer->parting == PARTING_ERROR)
        set_doubt(slot,
                  g_strdup_printf("at %s the server ended the stream with the error %s",
                                  log_time(observer->now_us).text, observer->error->str),
                  g_str_has_prefix(observer->error->str, OPERATOR_INTERVENTION));
    else if (observer->parting == PARTING_SERVER && !observer->client_is_done)
        set_doubt(slot,
                  g_strdup_printf("at %s the server closed the connection, and nothing on the wire "
                                  "shows why; see its log",
                                  log_time(observer->now_us).text),
                  !suspicion && !observer_lacks_packets(observer) &&
                      !client_silence(observer)->began_earlier);
    else if (observer->parting == PARTING_UNSEEN && suspicion)
        set_doubt(slot, describe_suspicion(suspicion), false);
    else if (observer->parting == PARTING_UNSEEN && (seen_us < patience_us || !progress->status_us))
        set_doubt(slot,
                  g_strdup_printf("%s is too short to tell whether it times out; capture for "
                                  "longer than wal_sender_timeout",
                                  time_phrase(seen_us).text),
                  progress->status_us && keeps_up &&
                      !observer->signs[SIDE_CLIENT].window_closed_us);
    slot->does_doubt_last |=
        observer->parting == PARTING_SERVER && !observer->client_is_done && suspicion;
}

static void note_positions(struct slot_history *slot, const struct observer *observer)
{
    const struct progress *progress = &observer->progress;
    slot->first_position = slot->first_position ? slot->first_position : progress->first_position;
    slot->settled = MAX(slot->settled, MAX(progress->settled, progress_position(progress)));
    if (progress->advanced_us > slot->advance.at_us) {
        slot->advance.at_us = progress->advanced_us;
        slot->advance.position = progress->flush;
        slot->advance.connection = observer->connection;
    }
}

/* One close that the server was slow to notice proves nothing, but two at one place are a loop.
 * Closes from the server's side do not count: a load balancer ends idle connections like that. */
static bool counts_as_timeout(struct slot_history *slot, const struct observer *observer,
                              const struct diagnosis *suspicion)
{
    if (!suspicion || suspicion->cause != CAUSE_SERVER_BUSY || observer->parting != PARTING_CLIENT)
        return false;
    extend_streak(&slot->suspect_closes, progress_position(&observer->progress), observer);
    return slot->suspect_closes.count > 1 && !observer->is_encrypted;
}

void slot_end_stream(struct slot_history *slot, const struct observer *observer,
                     struct judgement judgement, int64_t patience_us)
{
    bool is_newest = slot->holder == observer;
    slot->open_streams--;
    if (is_newest) {
        slot->holder = NULL;
        slot->closed_us = observer->parting == PARTING_CLIENT ? observer->now_us : 0;
    }
    note_positions(slot, observer);
    if (!judgement.certainty && counts_as_timeout(slot, observer, judgement.diagnosis))
        judgement.certainty = CERTAINTY_TIMED_OUT;
    if (judgement.certainty == CERTAINTY_TIMED_OUT)
        extend_streak(&slot->timeouts, progress_position(&observer->progress), observer);
    if (judgement.certainty) {
        slot_establish(slot, observer, judgement);
        return;
    }
    if (!judgement.diagnosis || judgement.diagnosis->cause != CAUSE_SERVER_BUSY)
        count_failure(slot, observer);
    /* Under TLS, nothing proves that a newer stream has taken over from one that was left open. */
    if (is_newest || (judgement.diagnosis && observer->parting == PARTING_UNSEEN))
        note_doubt(slot, observer, judgement.diagnosis, patience_us);
    diagnosis_free(judgement.diagnosis);
}
