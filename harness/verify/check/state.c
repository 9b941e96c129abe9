#include "harness/verify/check/state.h"

#include "harness/verify/model/timing.h"

static struct part_range *range_of(const struct state *state, const char *name, bool is_workload)
{
    struct part_range *range = g_hash_table_lookup(state->ranges, name);
    if (!range) {
        range = g_new(struct part_range, 1);
        *range = (struct part_range){ name, is_workload, UINT64_MAX, .end = UINT64_MAX };
        g_hash_table_insert(state->ranges, (char *)name, range);
    }
    return range;
}

struct state *state_new(const struct history *history)
{
    struct state *state = g_new(struct state, 1);
    *state = (struct state){
        .history = history,
        .terms = &history->terms,
        .changes = g_array_new(false, true, sizeof(struct change)),
        .open = g_array_new(false, false, sizeof(unsigned)),
        .ranges = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .parts = g_ptr_array_new(),
        .columns = g_hash_table_new(NULL, NULL),
    };
    state->existing = range_of(state, EXISTING_ROWS, false);
    state->harness_writes = range_of(state, HARNESS_WRITES, false);
    state->sentinels = range_of(state, SENTINELS, false);
    return state;
}

void state_free(struct state *state)
{
    g_array_unref(state->changes);
    g_array_unref(state->open);
    g_hash_table_unref(state->ranges);
    g_ptr_array_unref(state->parts);
    g_hash_table_unref(state->columns);
    g_free(state);
}

const struct fact *state_last(const struct state *state, enum fact_kind kind)
{
    return state->last[kind] ? history_fact(state->history, state->last[kind] - 1) : NULL;
}

const struct part_range *state_part(const struct state *state, const char *name)
{
    return g_hash_table_lookup(state->ranges, name);
}

static int compare_lsn_with_part(const void *lsn, const void *element)
{
    const struct part_range *part = *(struct part_range *const *)element;
    return *(const uint64_t *)lsn < part->start ? -1 : *(const uint64_t *)lsn >= part->end;
}

const struct part_range *state_part_at(const struct state *state, uint64_t lsn)
{
    const GPtrArray *parts = state->parts;
    struct part_range **found =
        parts->len ? bsearch(&lsn, parts->pdata, parts->len, sizeof(void *), compare_lsn_with_part)
                   : NULL;
    return found ? *found : NULL;
}

static void note_progress(struct state *state, const struct fact *fact)
{
    if (state->progress_us)
        state->longest_wait_us = MAX(state->longest_wait_us, fact->at_us - state->progress_us);
    state->progress_us = fact->at_us;
    state->idle_runs = 0;
}

/* New sentinels keep coming, and so would hide a consumer that is stuck. */
static void count_as_progress(struct state *state, const struct fact *fact, unsigned token)
{
    if (state_change(state, token)->part != state->sentinels || token < state->sentinels_before)
        note_progress(state, fact);
}

static void rank_sending(struct state *state, struct change *change)
{
    if (change->send_rank <= state->ranks_from)
        change->send_rank = ++state->sendings;
}

/* A row's changes come in the order of their LSNs, so one that is no newer is a replay. The insert
 * of a row that was copied too is no later change, but a repeat. */
static bool is_later_change(const struct change *change, const struct fact *fact)
{
    if (change->sent)
        return fact->lsn > change->newest_lsn;
    return (change->flags & WAS_COPIED) &&
           (fact->op == EVENT_UPDATE || fact->op == EVENT_DELETE || fact->part);
}

static void note_first_sending(struct state *state, const struct fact *fact, struct change *change)
{
    bool has_new_columns = GPOINTER_TO_INT(g_hash_table_lookup(state->columns, fact->name)) < 0;
    bool is_interleaved =
        (fact->lsn && fact->lsn < state->commit_end) || (change->flags & WAS_LEFT_OPEN);
    change->flags |= fact->flags | (is_interleaved ? IS_INTERLEAVED : 0) |
                     (has_new_columns ? HAS_NEW_COLUMNS : 0);
    state->flags |= fact->part ? change->flags : 0;
    if (fact->op == EVENT_DELETE && (change->flags & WAS_COPIED))
        change->before_delete = change->delivered;
}

static void take_sent(struct state *state, const struct fact *fact, unsigned token,
                      struct change *change)
{
    state->messages += fact->value > 0;
    bool is_same_message = change->last_message == state->messages;
    change->is_later = is_same_message ? change->is_later : is_later_change(change, fact);
    change->later_changes += change->is_later;
    change->later_by_harness += change->is_later && !fact->part;
    if (is_same_message)
        return;
    if (change->sent++ == 0) {
        note_first_sending(state, fact, change);
        count_as_progress(state, fact, token);
    }
    change->last_message = state->messages;
    change->newest_lsn = MAX(change->newest_lsn, MAX(fact->lsn, fact->end_lsn));
    rank_sending(state, change);
    if (change->state == TXN_COMMITTED)
        return;
    if (change->state != TXN_OPEN)
        g_array_append_val(state->open, token);
    change->state = TXN_OPEN;
    change->op = fact->op;
    change->table = fact->name;
    change->row = fact->other;
    change->xid = fact->xid;
    change->subxid = fact->subxid ? fact->subxid : fact->xid;
    change->message = state->messages;
}

static void take_copied(struct state *state, const struct fact *fact, unsigned token,
                        struct change *change)
{
    /* One that is read back after it was sent is still one change. */
    bool is_first = !change->sent && !(change->flags & WAS_COPIED);
    if (is_first && change->part != state->harness_writes)
        count_as_progress(state, fact, token);
    if (is_first && change->part == state->existing)
        state->copied_us = fact->at_us;
    change->flags |= is_first ? WAS_COPIED : 0;
    change->is_in_later_copy |=
        state->terms->copies_rows && change->sent && !state_is_streaming(state);
    state->has_copied_again |= state->parts->len && (!change->sent || !state_is_streaming(state));
    rank_sending(state, change);
}

/* A repeat is progress too, once after each fault. */
static void note_arrival(struct state *state, const struct fact *fact, unsigned token,
                         struct change *change)
{
    if (change->faults != state->counts[FACT_FAULT] + 1)
        count_as_progress(state, fact, token);
    change->faults = state->counts[FACT_FAULT] + 1;
}

static void take_delivered(struct state *state, const struct fact *fact, unsigned token,
                           struct change *change)
{
    if (++change->delivered <= change->most_delivered)
        return;
    /* The older rows that a postgres sink starts with are no deliveries. */
    state->first_deliveries += change->most_delivered++ == 0 && state->counts[FACT_STARTED];
    if (change->delivered <= 1 + change->later_changes - change->later_by_harness)
        count_as_progress(state, fact, token);
    if (change->part == state->sentinels && !state_has_sentinel(state))
        state->arrived_us = fact->at_us;
    if (change->part == state->sentinels)
        state->sentinels_arrived = MAX(state->sentinels_arrived, token + 1);
    note_arrival(state, fact, token, change);
}

static void take_token(struct state *state, const struct fact *fact, unsigned token)
{
    struct change *change = state_change(state, token);
    switch (fact->kind) {
    case FACT_SENT:
        take_sent(state, fact, token, change);
        break;
    case FACT_COPIED:
        take_copied(state, fact, token, change);
        break;
    case FACT_DELIVERED:
        take_delivered(state, fact, token, change);
        break;
    case FACT_REMOVED:
        change->delivered -= change->delivered > 0;
        break;
    case FACT_WRITING:
    case FACT_DISCARDED:
        change->flags |= fact->kind == FACT_WRITING ? WAS_WRITTEN_TO_SINK : WAS_DISCARDED;
        note_arrival(state, fact, token, change);
        break;
    case FACT_EXPECTED:
        change->expected =
            (struct expectation){ fact->flags, (unsigned)fact->value, (unsigned)fact->other };
        break;
    case FACT_LEFT_OPEN:
        change->flags |= WAS_LEFT_OPEN;
        break;
    case FACT_SURVIVES:
        change->survived = state->counts[FACT_LOOKED] + 1;
        break;
    case FACT_NOT_WRITTEN:
        change->state = TXN_ABORTED;
        break;
    default:
        break;
    }
}

static void take_written(struct state *state, const struct fact *fact)
{
    struct part_range *part = range_of(state, fact->part, true);
    g_assert(fact->token == state->changes->len);
    for (unsigned i = 0; i < fact->count; i++) {
        const struct change change = {
            .part = part,
            .ordinal = part->tokens++,
            .line = (unsigned)fact->value,
            .statement = fact->other,
            .flags = fact->flags | (state->counts[FACT_SET_UP] ? 0 : OLDER_THAN_SLOT),
        };
        g_array_append_val(state->changes, change);
    }
}

static void take_part_began(struct state *state, const struct fact *fact)
{
    struct part_range *part = range_of(state, fact->part, true);
    part->start = fact->lsn;
    g_ptr_array_add(state->parts, part);
}

static void take_workload_end(struct state *state, const struct fact *fact)
{
    if (fact->part)
        range_of(state, fact->part, true)->end = fact->lsn;
    state->workload_end = fact->lsn;
    state->transactions += (unsigned)fact->value;
}

static void take_exit(struct state *state, const struct fact *fact)
{
    const struct fact *start = state_last(state, FACT_STARTED);
    bool is_run = state->terms->is_batch && !fact->value && start;
    state->crashes += !is_run;
    state->run_us = MAX(state->run_us, is_run ? fact->at_us - start->at_us : 0);
    if (is_run && ++state->idle_runs <= IDLE_RUNS)
        state->progress_us = fact->at_us;
}

static void take_probe_end(struct state *state, const struct fact *fact)
{
    const struct fact *probe = state_last(state, FACT_PROBE);
    state->longest_wait_us = MAX(state->longest_wait_us, probe ? fact->at_us - probe->at_us : 0);
}

static void take_stream(struct state *state, const struct fact *fact)
{
    state->has_streamed |= !(fact->flags & FLAG_POLLED);
    for (guint i = 0; i < state->parts->len; i++)
        ((struct part_range *)state->parts->pdata[i])->sent = 0;
}

/* A part's rows need not all hold tokens. */
static void take_messages(struct state *state, const struct fact *fact)
{
    struct part_range *part = fact->part ? range_of(state, fact->part, true) : NULL;
    if (part && (part->sent += MIN(fact->value, INT_MAX)) > part->most_sent) {
        part->most_sent = part->sent;
        note_progress(state, fact);
    }
}

static void take_table(struct state *state, const struct fact *fact)
{
    int before = GPOINTER_TO_INT(g_hash_table_lookup(state->columns, fact->name));
    g_hash_table_insert(state->columns, (char *)fact->name,
                        GINT_TO_POINTER(before && before != fact->value ? -1 : (int)fact->value));
}

static void take_transaction_end(struct state *state, const struct fact *fact)
{
    bool is_prepare = fact->op == EVENT_PREPARE || fact->op == EVENT_STREAM_PREPARE;
    unsigned adjacent = fact->lsn && fact->lsn == state->commit_end ? IS_ADJACENT : 0;
    state->flags |= fact->part ? adjacent : 0;
    state->commit_end = fact->end_lsn ? fact->end_lsn : state->commit_end;
    state->commits++;
    for (guint i = state->open->len; i-- > 0;) {
        struct change *change = state_change(state, g_array_index(state->open, unsigned, i));
        /* Not every plugin names the transaction in every message. */
        if ((fact->xid && change->xid && change->xid != fact->xid) ||
            (fact->subxid && change->subxid != fact->subxid))
            continue;
        change->commit_lsn = change->commit_lsn ? change->commit_lsn : fact->lsn;
        if (is_prepare)
            continue;
        change->state = fact->kind == FACT_COMMIT ? TXN_COMMITTED : TXN_ABORTED;
        change->flags |= adjacent;
        change->commit_rank = state->commits;
        g_array_remove_index_fast(state->open, i);
    }
}

static void take_ack(struct state *state, const struct fact *fact)
{
    if (fact->lsn > state->acknowledged && state->acknowledged < state->workload_end)
        note_progress(state, fact);
    state->acknowledged = MAX(state->acknowledged, fact->lsn);
}

static void take_sentinel_awaited(struct state *state, const struct fact *fact)
{
    note_progress(state, fact);
    state->sentinel_awaited = state->sentinels_before = state->changes->len;
}

/* A sentinel that came out of the buffers of a connection which timed out shows nothing. */
static void take_timeout(struct state *state, const struct fact *fact G_GNUC_UNUSED)
{
    state->sentinel_awaited = state->changes->len;
}

static void take_sink_set(struct state *state, const struct fact *fact G_GNUC_UNUSED)
{
    state->ranks_from = state->sendings;
}

static void take_fault(struct state *state, const struct fact *fact)
{
    const struct fault_kind *kind = fault_kind_find(fact->name, NULL);
    state->fault_traits |= kind->traits;
    state->fault_advice = kind->advice ? kind->advice : state->fault_advice;
}

const struct fact *state_take(struct state *state)
{
    static void (*const takers[FACT_KIND_COUNT])(struct state *, const struct fact *) = {
        [FACT_WRITTEN] = take_written,
        [FACT_PART_BEGAN] = take_part_began,
        [FACT_WORKLOAD_END] = take_workload_end,
        [FACT_EXITED] = take_exit,
        [FACT_PROBE_ENDED] = take_probe_end,
        [FACT_STREAM] = take_stream,
        [FACT_SENT] = take_messages,
        [FACT_TABLE] = take_table,
        [FACT_COMMIT] = take_transaction_end,
        [FACT_ABORT] = take_transaction_end,
        [FACT_ACK] = take_ack,
        [FACT_AWAITING] = note_progress,
        [FACT_SENTINEL_AWAITED] = take_sentinel_awaited,
        [FACT_TIMED_OUT] = take_timeout,
        [FACT_SINK_SET] = take_sink_set,
        [FACT_FAULT] = take_fault,
    };
    g_assert(state->facts < state->history->read);
    const struct fact *fact = history_fact(state->history, state->facts++);
    state->counts[fact->kind]++;
    state->last[fact->kind] = state->facts;
    if (takers[fact->kind])
        takers[fact->kind](state, fact);
    g_assert(fact->token + fact->count <= state->changes->len);
    for (unsigned i = 0; i < fact->count; i++)
        take_token(state, fact, fact->token + i);
    return fact;
}
