#include "harness/verify/verdict/causes.h"

#include "harness/verify/faults/kinds.h"

static void follow_culprit(const GArray *trace, struct evidence *evidence)
{
    const struct change *culprit = evidence->culprit;
    /* Of one that was never sent, only its part's place is known. */
    uint64_t commit_lsn = culprit->commit_lsn ? culprit->commit_lsn : culprit->stretch->start;
    uint64_t next_commit_lsn = UINT64_MAX;
    unsigned streams = 0;
    for (guint i = 0; i < trace->len && commit_lsn; i++) {
        const struct entry *entry = trace_entry(trace, i);
        bool covers =
            (entry->deed == DEED_ACK || entry->deed == DEED_STREAM) && entry->lsn > commit_lsn;
        streams += entry->deed == DEED_STREAM;
        if (entry->deed == DEED_STREAM)
            evidence->was_sent_again = false;
        if (entry->deed == DEED_SENT && entry->lsn == culprit->commit_lsn)
            evidence->was_sent_again = streams > 1;
        if (entry->deed == DEED_SENT && entry->lsn > commit_lsn)
            next_commit_lsn = MIN(next_commit_lsn, entry->lsn);
        if (covers && !evidence->giving_up) {
            evidence->giving_up = entry;
            evidence->gave_up_with_later = entry->lsn > next_commit_lsn;
        }
    }
}

struct evidence evidence_gather(struct scene *scene, enum finding_type finding,
                                const struct change *culprit)
{
    const struct trial *trial = scene->trial;
    struct evidence evidence = {
        finding,
        culprit,
        culprit ? culprit->stretch->part : NULL,
        .is_in_handover =
            scene->settings->copies_rows && culprit && culprit->fate != FATE_COMMITTED &&
            (culprit->stretch == &scene->ledger->extras || culprit->is_older_than_slot),
        .was_hampered = scene->sink->has_hampered,
        .has_stream = scene->wire->stream && !scene->wire->stream->flows[SIDE_SERVER].ended,
        .timeouts = scene_count_timeouts(scene),
        .exits = scene->consumer->exits,
    };
    if (!evidence.part && trial->parts->len && trial->parts->len <= 2)
        evidence.part = trial->parts->pdata[trial->parts->len - 1];
    for (guint i = 0; i < trial->faults->len; i++) {
        if (!marks_has_fired(&scene->result->marks, i))
            continue;
        evidence.last_fault = trial_fault(trial, i);
        if (evidence.last_fault->kind->cause)
            evidence.telling_kind = evidence.last_fault->kind;
    }
    if (culprit)
        follow_culprit(scene->trace, &evidence);
    return evidence;
}

static bool timed_out(const struct evidence *evidence)
{
    return evidence->timeouts > 0;
}

static bool is_in_handover(const struct evidence *evidence)
{
    return evidence->is_in_handover;
}

static bool was_discarded(const struct evidence *evidence)
{
    return evidence->culprit && evidence->culprit->was_discarded;
}

static bool came_in_part(const struct evidence *evidence)
{
    return evidence->culprit && evidence->culprit->delivered &&
           evidence->culprit->op != EVENT_DELETE;
}

static bool was_skipped_by_start(const struct evidence *evidence)
{
    return evidence->giving_up && evidence->giving_up->deed == DEED_STREAM;
}

static bool was_never_sent(const struct evidence *evidence)
{
    return evidence->culprit && evidence->culprit->fate != FATE_COMMITTED;
}

static bool was_filtered(const struct evidence *evidence)
{
    return evidence->was_sent_again;
}

static bool acknowledged_later(const struct evidence *evidence)
{
    return evidence->last_fault && evidence->gave_up_with_later;
}

static bool survived_failed_write(const struct evidence *evidence)
{
    return evidence->was_hampered && !evidence->exits;
}

static bool had_fault(const struct evidence *evidence)
{
    return evidence->last_fault != NULL;
}

static bool has_no_stream(const struct evidence *evidence)
{
    return !evidence->has_stream && evidence->exits < 2;
}

static bool keeps_exiting(const struct evidence *evidence)
{
    return evidence->exits >= 2;
}

static bool lost_reply(const struct evidence *evidence)
{
    const struct fault *fault = evidence->last_fault;
    return fault && (fault->kind->traits & (FAULT_AT_SINK | FAULT_REFUSES)) == FAULT_AT_SINK;
}

static bool outlived_connection(const struct evidence *evidence)
{
    const struct fault *fault = evidence->last_fault;
    return fault && (fault->kind->traits & FAULT_DISCONNECTS) && !evidence->exits &&
           (fault->place != PLACE_AFTER || !types_include(EVENTS_SETTLING, fault->message)) &&
           !(fault->kind->traits & (FAULT_LOSES_ACKS | FAULT_NEEDS_OWN_SERVER));
}

#define FINDINGS(name) (1U << FINDING_##name)
#define WRONG_CONTENTS (FINDINGS(LOST) | FINDINGS(CORRUPT))
#define REPEATS (FINDINGS(DUPLICATED) | FINDINGS(CORRUPT))

/* The first row that fits is taken. Those marked `early` come before what a fault or a part says.
 */
static const struct {
    unsigned findings;
    bool early;
    bool (*fits)(const struct evidence *evidence); /* NULL always does */
    struct cause cause;
} causes[] = {
    { FINDINGS(STALLED),
      true,
      timed_out,
      { "The server ends the stream for wal_sender_timeout, and sends the same transaction again. "
        "Its request for a reply is queued behind that transaction's rows.",
        "Send status updates on a timer while working through the rows, not only when asked." } },
    { FINDINGS(LOST),
      true,
      was_discarded,
      { "Different changes were given the same idempotency key, so the sink discarded the later.",
        "Make the key from the commit LSN and the change's ordinal in its transaction. A row's own "
        "LSN is not unique." } },
    { FINDINGS(LOST),
      true,
      came_in_part,
      { "The change came fewer times than without faults: of its several deliveries, only some "
        "were made.",
        "Acknowledge only when all are made. If the others were log lines, keep those out of the "
        "sink." } },
    { WRONG_CONTENTS,
      false,
      is_in_handover,
      { "The copy of existing rows and the stream do not meet, or a copy that was cut short is "
        "taken for a whole one.",
        "Copy under the slot's snapshot, stream from its consistent point, and mark the copy done "
        "only when its rows are durable." } },
    { FINDINGS(LOST),
      false,
      was_skipped_by_start,
      { "The consumer started from a position past a transaction that it had not delivered.",
        "Start from 0/0, or from a position that was stored only after all before it was "
        "durable." } },
    { FINDINGS(LOST),
      false,
      was_never_sent,
      { "The consumer acknowledged a position of its own making, which passed the next commit.",
        "Acknowledge a commit's end LSN as the server sent it, with nothing added." } },
    { FINDINGS(LOST),
      false,
      was_filtered,
      { "The server sent the change after the restart, and the consumer skipped it as already "
        "seen.",
        "Store a position only with its data. Compare commit LSNs and ordinals, never a row's own "
        "LSN, and remember that one commit's end can be the next one's start." } },
    { FINDINGS(LOST),
      false,
      acknowledged_later,
      { "A later position was acknowledged while this change was pending: a keepalive's, perhaps "
        "by the driver or a timer, or that of a batch or of a faster writer.",
        "While anything is pending, report only the last position up to which all is durable." } },
    { FINDINGS(LOST),
      false,
      survived_failed_write,
      { "The consumer acknowledged a transaction before its write, or after that write had failed. "
        "A file is held up by making writes fail.",
        "Acknowledge a commit's end LSN only once it has been written and flushed without an "
        "error." } },
    { FINDINGS(LOST),
      false,
      had_fault,
      { "The consumer acknowledged a transaction before the sink had it.",
        "Acknowledge a commit's end LSN only once it, and all before it, is durable in the "
        "sink." } },
    { FINDINGS(DUPLICATED),
      false,
      lost_reply,
      { "A delivery whose reply was lost was made again, and the sink could not tell it from a new "
        "one.",
        "Give each change a key that is the same every time, or look at the sink before trying "
        "again." } },
    { REPEATS,
      false,
      outlived_connection,
      { "Rows of an unfinished transaction outlived the connection, and the server sent them "
        "again.",
        "On a disconnect, roll back the open transaction and reset all state of the "
        "connection." } },
    { REPEATS,
      false,
      had_fault,
      { "The server sent a transaction again, as it does whenever an ACK has not reached it, and "
        "the consumer delivered it again.",
        "Store the position in the same step as the data and skip what is not past it, or give "
        "each change a key that is the same every time." } },
    { FINDINGS(STALLED),
      false,
      keeps_exiting,
      { "The consumer fails at the same place each time it is started.",
        "Its output should say why. What the server sends again has to be accepted or skipped." } },
    { FINDINGS(STALLED),
      false,
      has_no_stream,
      { "The stream ended, and the consumer neither reconnected nor exited.",
        "Take every end of the stream that was not asked for as a reason to do one or the "
        "other." } },
    { FINDINGS(STALLED),
      false,
      NULL,
      { "The consumer is connected, but delivers nothing.",
        "If it waits on a timer longer than this, shorten that or raise --patience." } },
    { FINDINGS(UNACKNOWLEDGED),
      false,
      NULL,
      { "Status updates leave the flush field behind, or none is sent. The write and apply fields "
        "release nothing.",
        "Report a delivered commit's end LSN as flushed. If that is done on a longer timer, "
        "shorten it or raise --patience." } },
    { WRONG_CONTENTS | FINDINGS(DUPLICATED),
      false,
      NULL,
      { "The consumer drops or changes this without any fault.",
        "If it does so on purpose, leave the change out of the workload, as with --without." } },
};

static const struct cause *first_that_fits(const struct evidence *evidence, bool only_early)
{
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if ((causes[i].findings >> evidence->finding & 1) && (causes[i].early || !only_early) &&
            (!causes[i].fits || causes[i].fits(evidence)))
            return &causes[i].cause;
    }
    return NULL;
}

/* Without a fault, the part is to blame. So it is when the consumer was sent the change, skipped
 * it, and the part is about positions. */
static bool part_tells(const struct evidence *evidence)
{
    const struct part *part = evidence->part;
    if (!part || !part->cause || evidence->is_in_handover ||
        evidence->finding == FINDING_UNACKNOWLEDGED)
        return false;
    if (part->traits & PART_LIVE)
        return true;
    if (evidence->last_fault)
        return evidence->was_sent_again && evidence->finding == FINDING_LOST &&
               (part->traits & (PART_SHARES_LSN | PART_ADJACENT | PART_INTERLEAVED));
    return evidence->finding == FINDING_STALLED || !was_never_sent(evidence);
}

struct cause cause_find(const struct evidence *evidence)
{
    const struct cause *early = first_that_fits(evidence, true);
    const struct fault_kind *kind = evidence->telling_kind;
    if (early)
        return *early;
    if (kind && evidence->finding != FINDING_DUPLICATED)
        return (struct cause){ kind->cause, kind->fix };
    if (part_tells(evidence))
        return (struct cause){ evidence->part->cause, evidence->part->fix };
    return *first_that_fits(evidence, false);
}
