#include "harness/verify/run/explore.h"

#include "base/terminal.h"
#include "base/units.h"
#include "harness/verify/plan/walk.h"
#include "harness/verify/report/progress.h"

enum { TRIALS_MIN = 4, LEADS_MAX = 3, IDLING_PER_KIND_MAX = 7, REDRAW_US = 100000 };

struct explorer {
    struct verification *verification;
    struct exploration *exploration;
    struct pool *pool;
    GQueue waiting;
    GHashTable *retried;
    unsigned ended;
    unsigned findings;
    bool has_to_stop;
};

struct lead *lead_new(const struct trial *trial, struct result *result, int64_t found_us)
{
    const struct lead lead = { trial_copy(trial), result, found_us };
    return g_memdup2(&lead, sizeof lead);
}

void lead_free(struct lead *lead)
{
    trial_free(lead->trial);
    result_free(lead->result);
    g_free(lead);
}

static void record_free(struct record *record)
{
    timeline_free(record->timeline);
    g_free(record);
}

void exploration_init(struct exploration *exploration)
{
    *exploration = (struct exploration){
        .records = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)record_free),
    };
    for (enum finding_type finding = FINDING_NONE; finding < FINDING_COUNT; finding++)
        exploration->leads[finding] = g_ptr_array_new_with_free_func((GDestroyNotify)lead_free);
    for (const struct fault_kind *kind = fault_kinds; kind->name; kind++)
        g_hash_table_insert(exploration->records, (void *)kind, g_new0(struct record, 1));
}

void exploration_clear(struct exploration *exploration)
{
    for (enum finding_type finding = FINDING_NONE; finding < FINDING_COUNT; finding++)
        g_ptr_array_unref(exploration->leads[finding]);
    g_hash_table_unref(exploration->records);
}

struct record *exploration_record(const struct exploration *exploration,
                                  const struct fault_kind *kind)
{
    return g_hash_table_lookup(exploration->records, kind);
}

/* The probe of ACKs can convict, so it never waits its turn. */
static bool is_slow_and_optional(const struct fault *fault)
{
    return fault->is_patient ||
           ((fault->kind->traits & FAULT_IS_PROBE) && !(fault->kind->traits & FAULT_CONVICTS));
}

/* Trials that wait must not take up every worker, and with few workers they go last. */
static const struct trial *take_next(struct explorer *explorer)
{
    GList *deferred = NULL;
    GList *node = explorer->waiting.head;
    for (; node; node = node->next) {
        const struct trial *trial = node->data;
        const struct fault *fault = trial->faults->len ? trial_fault(trial, 0) : NULL;
        if (fault && pool_is_narrow(explorer->pool) && is_slow_and_optional(fault))
            deferred = deferred ? deferred : node;
        else if (!fault || pool_idling(explorer->pool, fault->kind) < IDLING_PER_KIND_MAX)
            break;
    }
    const struct trial *trial = node ? node->data : deferred ? deferred->data : NULL;
    g_queue_remove(&explorer->waiting, trial);
    return trial;
}

/* Each would take the whole patience, to say what is known. */
static void drop_trials_that_stall(struct explorer *explorer, const struct fault_kind *kind)
{
    for (GList *node = explorer->waiting.head, *next; node; node = next) {
        const struct trial *trial = node->data;
        next = node->next;
        if (trial->faults->len && trial_fault(trial, 0)->kind == kind) {
            g_queue_delete_link(&explorer->waiting, node);
            explorer->exploration->left++;
        }
    }
}

static void note_error(struct explorer *explorer, const struct trial *trial,
                       const struct result *result)
{
    if (result->marks.never_started && pool_make_serial(explorer->pool))
        explorer->exploration->was_serialised = true;
    if (result->marks.status == STATUS_NO_VERDICT &&
        g_hash_table_add(explorer->retried, (void *)trial)) {
        g_queue_push_head(&explorer->waiting, (void *)trial);
        return;
    }
    g_autofree char *title = trial_title(trial);
    g_autofree char *message =
        g_strdup_printf("%s\nThat was in the trial: %s", result->summary, title);
    verification_note_error(explorer->verification, result->marks.status, message);
    explorer->has_to_stop = true;
}

static void note_faults(struct explorer *explorer, const struct trial *trial, struct result *result)
{
    for (guint i = 0; i < trial->faults->len; i++) {
        const struct fault_kind *kind = trial_fault(trial, i)->kind;
        struct record *record = exploration_record(explorer->exploration, kind);
        bool has_fired = marks_has_fired(&result->marks, i);
        explorer->exploration->missed += !has_fired;
        if (!has_fired)
            continue;
        record->struck++;
        record->duration_us += result->marks.duration_us / trial->faults->len;
        record->has_finding |= result->marks.finding != FINDING_NONE;
        if (!record->timeline && !result->marks.finding)
            record->timeline = g_steal_pointer(&result->timeline);
        if (result->marks.finding == FINDING_STALLED && trial->faults->len == 1)
            drop_trials_that_stall(explorer, kind);
    }
}

/* Takes `result` over. */
static void absorb(struct explorer *explorer, const struct trial *trial, struct result *result)
{
    struct verification *verification = explorer->verification;
    GPtrArray *leads = explorer->exploration->leads[result->marks.finding];
    if (result->marks.status > STATUS_FAILED) {
        note_error(explorer, trial, result);
        result_free(result);
        return;
    }
    explorer->ended++;
    explorer->exploration->loud_stops += result->marks.stopped_loudly;
    verification_count(verification, result);
    note_faults(explorer, trial, result);
    if (!result->marks.finding || leads->len == LEADS_MAX) {
        result_free(result);
        return;
    }
    int64_t found_us = g_get_monotonic_time() - verification->started_us;
    if (leads->len == 0) {
        progress_clear();
        print_note("Found after %s: %s", duration_text(found_us - found_us % 100000).text,
                   finding_names[result->marks.finding]);
        explorer->findings++;
    }
    explorer->has_to_stop |= verification->settings->fail_fast;
    g_ptr_array_add(leads, lead_new(trial, result, found_us));
}

void explore(struct verification *verification, const struct exam *exam, struct pool *pool,
             struct exploration *exploration)
{
    g_autoptr(GPtrArray) trials = walk_plan(exam);
    g_autoptr(GHashTable) retried = g_hash_table_new(NULL, NULL);
    struct explorer explorer = { verification, exploration, pool, .retried = retried };
    for (guint i = 0; i < trials->len; i++)
        g_queue_push_tail(&explorer.waiting, trials->pdata[i]);
    exploration->planned = trials->len;
    int64_t started_us = g_get_monotonic_time();
    while (!exam->loop->interrupted_by && !explorer.has_to_stop) {
        int64_t spent_us = g_get_monotonic_time() - started_us;
        /* Even the smallest budget buys the first few, and what has been begun is seen through. */
        const struct trial *first = g_queue_peek_head(&explorer.waiting);
        bool may_start = spent_us < exam->settings->budget_us ||
                         g_hash_table_contains(retried, first) ||
                         explorer.ended + pool_running(pool) < TRIALS_MIN;
        const struct trial *trial = may_start && pool_has_room(pool) ? take_next(&explorer) : NULL;
        if (trial) {
            pool_submit(pool, trial);
            continue;
        }
        if (!pool_running(pool))
            break;
        progress_draw(MAX((double)explorer.ended / trials->len,
                          (double)spent_us / (double)MAX(1, exam->settings->budget_us)),
                      "%u of %u trials, %u running, %u found", explorer.ended, trials->len,
                      pool_running(pool), explorer.findings);
        struct result *result = pool_collect(pool, deadline_in(REDRAW_US), &trial);
        if (result)
            absorb(&explorer, trial, result);
    }
    exploration->budget_ended = explorer.waiting.length && !explorer.has_to_stop;
    exploration->left += explorer.waiting.length + pool_running(pool);
    pool_abandon(pool);
    g_queue_clear(&explorer.waiting);
    progress_clear();
}
