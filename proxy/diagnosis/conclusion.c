/* Turns the histories of the slots into one diagnosis or doubt for each. */
#include "proxy/diagnosis/slots.h"

static const struct slot_history *slot_at(const struct diagnoser *diagnoser, guint index)
{
    return diagnoser->slots->pdata[index];
}

/* A stream that was joined half way has no name. Its client names the slot when it comes back. */
static bool continues(const struct slot_history *later, const struct slot_history *unnamed)
{
    return later->name && !later->was_created &&
           later->first_us >= unnamed->first_cause->since_us &&
           (later->first_position <= unnamed->settled || later->was_held) &&
           strcmp(later->server, unnamed->server) == 0 &&
           strcmp(later->client_host, unnamed->client_host) == 0;
}

/* Maps each named slot to the unnamed one in trouble that it continues, and that one back. */
static GHashTable *pair_slots(const struct diagnoser *diagnoser)
{
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < diagnoser->slots->len; i++) {
        const struct slot_history *unnamed = slot_at(diagnoser, i);
        if (unnamed->name || unnamed->is_encrypted || !unnamed->first_cause)
            continue;
        for (guint j = i + 1; j < diagnoser->slots->len; j++) {
            const struct slot_history *later = slot_at(diagnoser, j);
            if (continues(later, unnamed) && !g_hash_table_contains(pairs, later)) {
                g_hash_table_insert(pairs, (void *)later, (void *)unnamed);
                g_hash_table_insert(pairs, (void *)unnamed, (void *)later);
                break;
            }
        }
    }
    return pairs;
}

/* A stream that fails often leaves its walsender behind, so refusals follow from any such cause. */
static const struct diagnosis *first_cause_of(const struct diagnoser *diagnoser,
                                              const struct slot_history *slot)
{
    const struct diagnosis *own = slot->first_cause;
    const struct diagnosis *refusal = slot->refusals.diagnosis;
    if (!slot_is_refused(diagnoser, slot))
        return own;
    return !own || (own->cause == CAUSE_SLOT_NOT_ADVANCING && refusal->since_us < own->since_us)
               ? refusal
               : own;
}

static void add_timeouts(struct diagnosis *diagnosis, const struct slot_history *slot)
{
    const struct streak *streak = &slot->timeouts;
    if (streak->count < 2)
        return;
    if (slot->is_encrypted)
        diagnosis_add_for(diagnosis, streak->last_connection, streak->last_us,
                          "By now %u streams from this host had timed out.", streak->count);
    else
        diagnosis_add_for(diagnosis, streak->last_connection, streak->last_us,
                          "This is a loop: by now %u streams in a row had timed out, and the slot "
                          "was still at %s.",
                          streak->count, lsn_text(streak->place).text);
}

static void add_aftermath(struct diagnosis *diagnosis, const struct slot_history *slot)
{
    add_timeouts(diagnosis, slot);
    const struct streak *refusals = &slot->refusals.streak;
    bool follows = diagnosis->cause != CAUSE_SLOT_IN_USE;
    /* A diagnosis of slot-in-use has told of the first refusal already. */
    if (refusals->count > (follows ? 0 : 1))
        diagnosis_add_for(diagnosis, refusals->last_connection, refusals->last_us,
                          "By now %u start%s had been refused with \"replication slot is active "
                          "for PID\"%s.",
                          refusals->count, plural(refusals->count),
                          follows ? ", as happens while an old walsender holds on" : "");
    for (enum root_cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != diagnosis->cause && (slot->causes & 1U << cause))
            diagnosis_add(diagnosis, slot->trouble_us, "By now the slot had also shown %s.",
                          cause_name(cause));
    }
    if (follows && slot->advance.at_us > slot->trouble_us)
        diagnosis_add_for(diagnosis, slot->advance.connection, slot->advance.at_us,
                          "The slot has moved on since, to %s.",
                          lsn_text(slot->advance.position).text);
}

/* `earlier` is the unnamed slot that this one continues, or NULL. */
static struct diagnosis *conclude(const struct diagnoser *diagnoser,
                                  const struct slot_history *slot,
                                  const struct slot_history *earlier)
{
    const struct diagnosis *first =
        earlier ? earlier->first_cause : first_cause_of(diagnoser, slot);
    if (!first)
        return NULL;
    struct diagnosis *diagnosis = diagnosis_copy(first);
    diagnosis->slot = g_strdup(slot->name);
    if (earlier)
        diagnosis_add(diagnosis, slot->first_us,
                      "This stream began before the capture. It is taken to be this slot's, which "
                      "its host now asked for.");
    add_aftermath(diagnosis, slot);
    return diagnosis;
}

GPtrArray *diagnoser_list(const struct diagnoser *diagnoser)
{
    GPtrArray *diagnoses = g_ptr_array_new_with_free_func(diagnosis_free);
    g_autoptr(GHashTable) pairs = pair_slots(diagnoser);
    for (guint i = 0; i < diagnoser->slots->len; i++) {
        const struct slot_history *slot = slot_at(diagnoser, i);
        const struct slot_history *partner = g_hash_table_lookup(pairs, slot);
        struct diagnosis *diagnosis =
            slot->name || !partner ? conclude(diagnoser, slot, partner) : NULL;
        if (diagnosis)
            g_ptr_array_add(diagnoses, diagnosis);
    }
    return diagnoses;
}

GPtrArray *diagnoser_take_news(struct diagnoser *diagnoser)
{
    GPtrArray *diagnoses = g_ptr_array_new_with_free_func(diagnosis_free);
    for (guint i = 0; i < diagnoser->slots->len; i++) {
        struct slot_history *slot = diagnoser->slots->pdata[i];
        const struct diagnosis *first = first_cause_of(diagnoser, slot);
        if (first && !(slot->announced & 1U << first->cause)) {
            slot->announced |= 1U << first->cause;
            g_ptr_array_add(diagnoses, conclude(diagnoser, slot, NULL));
        }
    }
    return diagnoses;
}

/* Returns NULL if nothing is left open. */
static char *doubt_about(const struct slot_history *slot, bool *is_slight)
{
    *is_slight = false;
    if (slot->is_encrypted && slot->failures.count >= LOOP_LENGTH)
        return g_strdup_printf("%u streams ended one after the other. That may be poison-message, "
                               "which TLS hides; see the client's log",
                               slot->failures.count);
    if (slot->doubt && !slot->is_doubt_slight)
        return g_strdup(slot->doubt);
    if (slot->refusals.streak.count)
        return g_strdup("it was refused as active just after its last client had closed, and the "
                        "capture is too short to tell whether that lasts");
    if (!slot->is_encrypted && slot->failures.count > 1)
        return g_strdup_printf("%u streams began at %s and ended. The capture is too short to tell "
                               "whether this is poison-message",
                               slot->failures.count, lsn_text(slot->failures.place).text);
    *is_slight = true;
    return g_strdup(slot->doubt);
}

bool diagnoser_list_doubts(const struct diagnoser *diagnoser, GPtrArray *notes)
{
    bool is_open = false;
    g_autoptr(GHashTable) pairs = pair_slots(diagnoser);
    for (guint i = 0; i < diagnoser->slots->len; i++) {
        const struct slot_history *slot = slot_at(diagnoser, i);
        if (first_cause_of(diagnoser, slot) || g_hash_table_contains(pairs, slot))
            continue;
        bool is_slight = false;
        g_autofree char *doubt = doubt_about(slot, &is_slight);
        if (!doubt)
            continue;
        GString *note = g_string_new(NULL);
        append_slot_name(note, slot->name);
        g_string_append_printf(note, " (client %s, server %s): %s", slot->client_host, slot->server,
                               doubt);
        g_ptr_array_add(notes, g_string_free(note, false));
        is_open |= !is_slight;
    }
    unsigned count = diagnoser->encrypted_streams;
    if (count)
        g_ptr_array_add(
            notes, g_strdup_printf(
                       "%u stream%s judged from sizes, times and TCP alone. TLS hides "
                       "slot names and positions, so slot-not-advancing, slot-in-use, "
                       "poison-message and shutdown-blocked cannot be told there, nor "
                       "logical replication from physical",
                       count, count == 1 ? " is encrypted, and was" : "s are encrypted, and were"));
    return is_open;
}

void diagnoser_append_summary(GString *out, const struct diagnoser *diagnoser)
{
    g_autoptr(GPtrArray) diagnoses = diagnoser_list(diagnoser);
    g_string_append_printf(out, "diagnosis: %u slot%s in trouble in %u stream%s", diagnoses->len,
                           plural(diagnoses->len), diagnoser->streams, plural(diagnoser->streams));
}

GArray *diagnoser_list_charts(const struct diagnoser *diagnoser)
{
    GArray *charts = g_array_new(false, false, sizeof(struct slot_chart));
    for (guint i = 0; diagnoser->draws && i < diagnoser->slots->len; i++) {
        const struct slot_history *slot = slot_at(diagnoser, i);
        const struct slot_chart chart = { slot->name, slot->client_host, slot->server,
                                          first_cause_of(diagnoser, slot) != NULL, slot->chart };
        g_array_append_val(charts, chart);
    }
    return charts;
}
