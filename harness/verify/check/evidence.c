/* Reads the signs of causes.h off a history. */
#include "harness/verify/check/causes.h"

#define SIGN_IF(holds, name) ((holds) ? SIGN(name) : 0)
#define SLOT_IS_ACTIVE "55006"

enum { LONG_TRANSACTION_ROWS = 100 };

static bool has_printed_between(const struct state *state, guint first, guint end)
{
    while (first < end && history_fact(state->history, first)->kind != FACT_PRINTED)
        first++;
    return first < end;
}

/* The last step is the one before which the consumer was killed. */
static bool has_torn_file(const struct state *state)
{
    const struct fact *fault = state_last(state, FACT_FAULT);
    guint number = state->last[FACT_STEP] ? state->last[FACT_STEP] - 1 : 0;
    while (number && history_fact(state->history, number - 1)->kind != FACT_STEP)
        number--;
    enum place before = number ? history_fact(state->history, number - 1)->place : PLACE_START;
    return fault && g_str_equal(fault->name, "file-kill") && before == PLACE_TRUNCATE &&
           fault->place == PLACE_WRITE && state_last(state, FACT_STEP)->value;
}

static uint64_t signs_of_faults(const struct state *state)
{
    uint64_t signs = SIGN_IF(state->counts[FACT_FAULT], FAULT) |
                     SIGN_IF(state->counts[FACT_GAP], GAP) |
                     SIGN_IF(has_torn_file(state), TORN_FILE) |
                     SIGN_IF(state->fault_traits & FAULT_LANDS_LATE, LANDED_LATE) |
                     SIGN_IF(state->fault_traits & FAULT_CROSSES_BOUNDARY, BOUNDARY);
    /* A file is held by failing its writes. Only a complaint shows that one was tried. */
    signs |= SIGN_IF(
        state->last[FACT_FILE_LIMIT] && !state->crashes &&
            has_printed_between(state, state->last[FACT_FILE_LIMIT], state->last[FACT_FAULT]),
        WENT_ON);
    for (guint i = 0; i < state->last[FACT_FAULT]; i++) {
        const struct fact *fault = history_fact(state->history, i);
        if (fault->kind != FACT_FAULT)
            continue;
        bool is_at_sink = fault_kind_find(fault->name, NULL)->traits & FAULT_AT_SINK;
        signs |= SIGN_IF(state->counts[FACT_FAULT] == 1 && g_str_equal(fault->name, "split"),
                         ONLY_SPLIT) |
                 SIGN_IF(places_include(PLACES_IN_MESSAGE, fault->place), INSIDE_MESSAGE) |
                 SIGN_IF(is_at_sink && fault->place == PLACE_DELIVERY, LOST_REPLY) |
                 SIGN_IF(is_at_sink && fault->place == PLACE_HOLDING && !state->crashes, WENT_ON);
    }
    return signs;
}

/* Whether the first transaction that was never acknowledged holds the first rare message. One
 * outside the workload is a marker of the consumer's own. */
static bool stops_at_rare_message(const struct state *state)
{
    const event_types rare = EVENTS(TYPE) | EVENTS(ORIGIN) | EVENTS(MESSAGE) | EVENTS(TRUNCATE);
    bool has_rare = false;
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        has_rare |= fact->kind == FACT_SENT && fact->part &&
                    (types_include(rare, fact->op) || (fact->flags & FLAG_UNCHANGED));
        if (fact->kind == FACT_COMMIT && (has_rare || fact->lsn >= state->acknowledged))
            return has_rare && fact->lsn >= state->acknowledged;
    }
    return has_rare;
}

/* A consumer that hangs times out too, but only many rows keep the server's request from it. */
static bool was_sent_long_transaction(const struct state *state)
{
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact->kind == FACT_COMMIT && fact->part && fact->value >= LONG_TRANSACTION_ROWS)
            return true;
    }
    return state->open->len >= LONG_TRANSACTION_ROWS;
}

static uint64_t signs_of_consumer(const struct state *state)
{
    const struct fact *error = state_last(state, FACT_ERROR);
    const struct fact *exit = state_last(state, FACT_EXITED);
    bool keeps_exiting = state->crashes > 1 && exit->value && exit->at_us > state->progress_us;
    bool has_no_stream = !state_is_streaming(state) && !keeps_exiting && state->has_streamed &&
                         state->last[FACT_STARTED] > state->last[FACT_EXITED];
    bool is_refused =
        state->last[FACT_ERROR] > MAX(state->last[FACT_STREAM], state->last[FACT_COMMAND]);
    return SIGN_IF(state->counts[FACT_TIMED_OUT] && was_sent_long_transaction(state), TIMED_OUT) |
           SIGN_IF(keeps_exiting, KEEPS_EXITING) |
           SIGN_IF(has_no_stream && state->last[FACT_STREAM_ENDED] > state->last[FACT_STARTED],
                   NO_STREAM) |
           SIGN_IF(has_no_stream && is_refused && g_strcmp0(error->name, SLOT_IS_ACTIVE) == 0,
                   SLOT_BUSY) |
           SIGN_IF(state->counts[FACT_STREAM] > 1 &&
                       state->last[FACT_SLOT_MADE] > state->last[FACT_PART_BEGAN],
                   SLOT_REPLACED) |
           SIGN_IF(keeps_exiting && stops_at_rare_message(state), RARE_MESSAGE);
}

/* Whether the consumer has started over after the last fault, and did so after that fact. */
static bool is_before_recovery(const struct state *state, guint number)
{
    for (guint i = state->last[FACT_FAULT]; i && i < state->facts; i++) {
        if (history_fact(state->history, i)->kind == FACT_STREAM)
            return number < i;
    }
    return false;
}

/* Returns the number of the fact after the last that sent it, or 0. */
static guint after_last_sending(const struct state *state, unsigned token)
{
    guint next = state->last[FACT_SENT];
    while (next && !(history_fact(state->history, next - 1)->kind == FACT_SENT &&
                     fact_has_token(history_fact(state->history, next - 1), token)))
        next--;
    return next;
}

static bool was_disturbed_between(const struct state *state, guint first, guint end)
{
    for (; first < end; first++) {
        const struct fact *fact = history_fact(state->history, first);
        if (fact->kind == FACT_FAULT || (fact->kind == FACT_EXITED && fact->value))
            return true;
    }
    return false;
}

static uint64_t signs_of_ack(const struct state *state, guint number, const struct change *change,
                             bool is_at_keepalive)
{
    bool is_early = is_before_recovery(state, number);
    if (history_fact(state->history, number)->flags & FLAG_POLLED)
        return SIGN_IF(is_early, GET_ACK);
    return SIGN_IF(!change->sent, INVENTED_ACK) |
           SIGN_IF(change->commit_lsn && is_early, EARLY_ACK) |
           SIGN_IF(is_at_keepalive, KEEPALIVE_ACK);
}

/* Finds the ACK or start that gave the change up. If it was never sent, only its part's place is
 * known, so it takes a position in that part which the server had not sent.
 *
 * No position gave up a change that was sent after it, though it may seem to where a plugin hides
 * its commits. And a start is not to blame for what the run before it had in peace. */
static uint64_t signs_of_positions(const struct state *state, unsigned token, guint *given_up)
{
    const struct change *change = state_change(state, token);
    guint first = after_last_sending(state, token);
    uint64_t signs = 0;
    uint64_t sent = 0;
    uint64_t commit_end = 0;
    for (guint i = 0; i < state->facts && !(*given_up && change->commit_lsn); i++) {
        const struct fact *fact = history_fact(state->history, i);
        commit_end = fact->kind == FACT_COMMIT ? fact->end_lsn : commit_end;
        sent = MAX(sent, fact->kind == FACT_KEEPALIVE ? fact->lsn : commit_end);
        bool passes = change->commit_lsn
                          ? fact->lsn > change->commit_lsn
                          : fact->lsn > MAX(sent, change->part->start) && sent < change->part->end;
        /* pg_logical_slot_get_changes moves the slot before it sends the first row. */
        bool is_get = fact->kind == FACT_ACK && (fact->flags & FLAG_POLLED);
        if (!passes || (i < first && !is_get) || !fact_is(fact, FACTS(ACK) | FACTS(STREAM)))
            continue;
        *given_up = i + 1;
        if (fact->kind == FACT_STREAM)
            signs = SIGN_IF(!first || was_disturbed_between(state, first, i), SKIPPED_BY_START);
        else
            signs = signs_of_ack(state, i, change, fact->lsn > commit_end && fact->lsn <= sent);
    }
    return signs;
}

static uint64_t signs_of_sendings(const struct state *state, unsigned token)
{
    const struct change *change = state_change(state, token);
    uint64_t signs = SIGN_IF(change->sent == 1, SENT_ONCE);
    unsigned streams = 0;
    unsigned first_stream = 0;
    bool has_fault = false;
    bool is_held = false;
    bool is_committed = false;
    bool is_written = false;
    bool is_delivered = false;
    /* What this sink has got is known only when it is read. */
    bool sees_deliveries = !g_str_equal(state->terms->sink, "command");
    bool is_new_process = false;
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        streams += fact->kind == FACT_STREAM;
        has_fault |= fact->kind == FACT_FAULT;
        is_held = fact->kind == FACT_SINK_SET || (is_held && fact->kind != FACT_FAULT);
        is_new_process |= first_stream && fact->kind == FACT_STARTED;
        is_committed |= fact->kind == FACT_COMMIT && fact->lsn == change->commit_lsn;
        is_written |= fact->kind == FACT_WRITING && fact_has_token(fact, token);
        is_delivered |= (fact->kind == FACT_DELIVERED && fact_has_token(fact, token)) ||
                        (fact->kind == FACT_SINK_COMMIT && is_written);
        signs |= SIGN_IF(is_delivered && fact->kind == FACT_FAULT &&
                             g_str_equal(fact->name, "sink-crash"),
                         LOST_IN_CRASH);
        if (fact->kind != FACT_SENT || !fact_has_token(fact, token))
            continue;
        first_stream = first_stream ? first_stream : streams;
        bool is_again = streams > first_stream;
        signs = (signs & ~SIGN(SENT_AFTER_RESTART)) |
                SIGN_IF(has_fault && streams > 1 && !is_held, SENT_AFTER_RESTART) |
                SIGN_IF(is_again && (is_delivered || (is_new_process && is_committed)), REPLAYED) |
                SIGN_IF(is_again && !is_delivered && !is_new_process &&
                            (sees_deliveries || !is_committed),
                        KEPT_ROWS);
    }
    return signs;
}

static bool is_whole_table_missing(const struct state *state, const struct violation *found)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) commits = g_hash_table_new(NULL, NULL);
    const struct bad_change *bad = NULL;
    for (guint i = 0; (bad = violation_bad(found, i)) && bad->token != NO_TOKEN; i++) {
        g_hash_table_add(tables, (char *)state_change(state, bad->token)->table);
        g_hash_table_add(commits, GUINT_TO_POINTER(state_change(state, bad->token)->commit_rank));
    }
    for (unsigned token = 0; token < state->changes->len; token++) {
        const struct change *change = state_change(state, token);
        if (change->sent && (change->delivered || (change->flags & WAS_WRITTEN_TO_SINK)) &&
            g_hash_table_contains(tables, change->table))
            return false;
    }
    return g_hash_table_size(commits) > 1;
}

static uint64_t signs_of_all(const struct state *state, const struct violation *found)
{
    unsigned flags = UINT_MAX;
    bool are_deletes = true;
    bool are_overwritten = state->counts[FACT_SURVIVES] && !owes_only_rows(state);
    const struct bad_change *bad = NULL;
    for (guint i = 0; (bad = violation_bad(found, i)) && bad->token != NO_TOKEN; i++) {
        flags &= state_change(state, bad->token)->flags;
        are_deletes &= state_change(state, bad->token)->op == EVENT_DELETE;
        are_overwritten &= !change_survives(state, state_change(state, bad->token));
    }
    return SIGN_IF(are_overwritten, ALL_OVERWRITTEN) | SIGN_IF(are_deletes, ALL_DELETES) |
           SIGN_IF(flags & FLAG_STREAMED, ALL_STREAMED) |
           SIGN_IF(flags & FLAG_SHARES_LSN, ALL_SHARE_LSN) |
           SIGN_IF(flags & IS_INTERLEAVED, ALL_INTERLEAVED) |
           SIGN_IF(flags & HAS_NEW_COLUMNS, ALL_NEW_COLUMNS) |
           SIGN_IF(flags & FLAG_UNCHANGED, ALL_UNCHANGED) |
           SIGN_IF(is_whole_table_missing(state, found), WHOLE_TABLE);
}

static uint64_t signs_of_change(const struct state *state, const struct bad_change *bad)
{
    const struct change *change = state_change(state, bad->token);
    const struct fact *row = bad->row ? history_fact(state->history, bad->row - 1) : NULL;
    bool is_sent = change->state == TXN_COMMITTED;
    bool is_early = change->part == state->harness_writes || (change->flags & OLDER_THAN_SLOT);
    return SIGN_IF(state->terms->copies_rows && !is_sent && is_early, IN_HANDOVER) |
           SIGN_IF(!change->sent, NEVER_SENT) | SIGN_IF(change->flags & WAS_DISCARDED, DISCARDED) |
           SIGN_IF(change->state == TXN_ABORTED, ABORTED) | SIGN_IF(change->delivered, ARRIVED) |
           SIGN_IF(row ? row->other && row->value > row->other : change->delivered > bad->expected,
                   TOO_OFTEN) |
           SIGN_IF(change->flags & WAS_WRITTEN_TO_SINK, WRITTEN) |
           SIGN_IF(!(change->flags & WAS_WRITTEN_TO_SINK) ||
                       (change->delivered && change->op != EVENT_DELETE),
                   NOT_APPLIED) |
           SIGN_IF(change->flags & IS_ADJACENT, ADJACENT) |
           SIGN_IF(change->flags & WAS_LEFT_OPEN, LEFT_OPEN) |
           SIGN_IF(change->op == EVENT_UPDATE || change->op == EVENT_DELETE, CHANGES_ROW);
}

/* What the stream did to the table of a row that differs. */
static uint64_t signs_of_row(const struct state *state, const struct violation *found)
{
    const struct bad_change *bad = violation_bad(found, 0);
    const struct fact *row = history_fact(state->history, bad->row - 1);
    const struct change *change = row->count ? state_change(state, row->token) : NULL;
    g_autoptr(GHashTable) changed = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t signs = SIGN(ROWS);
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact_is(fact, FACTS(COMMIT) | FACTS(STREAM)))
            g_hash_table_remove_all(changed);
        if (fact->kind != FACT_SENT || fact->name != row->name || !fact->value)
            continue;
        bool is_second = fact->other && !(row->flags & FLAG_KEYLESS) &&
                         !g_hash_table_add(changed, (void *)&fact->other);
        signs |=
            SIGN_IF(fact->op == EVENT_TRUNCATE && row->value > row->other, TRUNCATED) |
            SIGN_IF(is_second && (!change || change->row == fact->other), CHANGED_TWICE) |
            SIGN_IF(!change && (fact->op == EVENT_UPDATE || fact->op == EVENT_DELETE), CHANGES_ROW);
    }
    for (guint i = 1; (bad = violation_bad(found, i)); i++) {
        const struct fact *other = history_fact(state->history, bad->row - 1);
        signs |= SIGN_IF(other->text == row->text && other->name != row->name, OTHER_TABLE);
    }
    return signs;
}

uint64_t find_signs(const struct state *state, const struct violation *found, guint *given_up)
{
    const struct bad_change *first = violation_bad(found, 0);
    uint64_t signs = signs_of_faults(state) | signs_of_consumer(state);
    if (first && first->row)
        signs |= signs_of_row(state, found);
    if (!first || first->token == NO_TOKEN)
        return signs;
    signs |= signs_of_change(state, first) | signs_of_all(state, found) |
             signs_of_sendings(state, first->token);
    if (found->problem == FINDING_LOST)
        signs |= signs_of_positions(state, first->token, given_up);
    /* What was acknowledged and never delivered is lost whatever became of a file. */
    bool is_never_stored =
        (signs & SIGN(EARLY_ACK)) && !state_change(state, first->token)->most_delivered;
    return is_never_stored ? signs & ~SIGN(TORN_FILE) : signs;
}
