#include "harness/verify/plan/explore.h"

enum { KEPT_MAX = 256, DRAWS_MAX = 256, EXPLORED_FAULTS_MAX = 5 };

struct explorer {
    const struct workload *workload;
    GRand *random;
    GPtrArray *by_kind; /* arrays of struct fault, so that each kind is drawn equally often */
    GPtrArray *kept;    /* trials that showed something new */
    struct novelty seen;
};

struct novelty novelty_of(const struct history *history)
{
    const uint64_t notable = FACTS(EXITED) | FACTS(STREAM) | FACTS(ACK) | FACTS(ERROR) |
                             FACTS(DELIVERED) | FACTS(REMOVED) | FACTS(DISCARDED) |
                             FACTS(SINK_COMMIT) | FACTS(FAULT) | FACTS(PRINTED) | FACTS(SLOT_MADE);
    struct novelty novelty = { 0 };
    guint recent[3] = { 0 };
    for (guint i = 0; i < history->facts->len; i++) {
        const struct fact *fact = history_fact(history, i);
        guint event = (fact->name ? g_str_hash(fact->name) : 0) * 4099 + fact->kind * PLACE_COUNT +
                      fact->place;
        if (!fact_is(fact, notable) || event == recent[2])
            continue;
        memmove(recent, recent + 1, sizeof recent - sizeof *recent);
        recent[2] = event;
        /* The top 13 bits of the hash, which is as many as `bits` has places for. */
        guint bit = ((recent[0] * 8191 + recent[1]) * 8191 + recent[2]) * 2654435761U >> 19;
        novelty.bits[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return novelty;
}

static void add_fault(struct explorer *explorer, const struct fault *fault)
{
    guint index = 0;
    while (index < explorer->by_kind->len &&
           g_array_index((GArray *)explorer->by_kind->pdata[index], struct fault, 0).kind !=
               fault->kind)
        index++;
    if (index == explorer->by_kind->len)
        g_ptr_array_add(explorer->by_kind, g_array_new(false, false, sizeof *fault));
    g_array_append_val(explorer->by_kind->pdata[index], *fault);
}

struct explorer *explorer_new(const struct plan_input *input, const GPtrArray *trials)
{
    struct explorer *explorer = g_new(struct explorer, 1);
    *explorer = (struct explorer){
        .workload = input->workload,
        .random =
            g_rand_new_with_seed((guint32)(input->settings->seed * input->settings->shard.count +
                                           input->settings->shard.number)),
        .by_kind = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .kept = trial_array_new(),
    };
    for (guint i = 0; i < trials->len; i++) {
        const struct trial *trial = trials->pdata[i];
        for (guint j = 0; j < trial->faults->len; j++) {
            if (fault_can_be_combined(trial_fault(trial, j)))
                add_fault(explorer, trial_fault(trial, j));
        }
    }
    if (!explorer->by_kind->len)
        g_clear_pointer(&explorer, explorer_free);
    return explorer;
}

void explorer_free(struct explorer *explorer)
{
    if (!explorer)
        return;
    g_rand_free(explorer->random);
    g_ptr_array_unref(explorer->by_kind);
    g_ptr_array_unref(explorer->kept);
    g_free(explorer);
}

static guint draw(const struct explorer *explorer, guint count)
{
    return (guint)g_rand_int_range(explorer->random, 0, (gint32)count);
}

/* One in a recovery can follow any fault. Others go in the order of their parts. */
static void insert_fault(const struct explorer *explorer, struct trial *trial)
{
    const GArray *faults = explorer->by_kind->pdata[draw(explorer, explorer->by_kind->len)];
    const struct fault *fault = &g_array_index(faults, struct fault, draw(explorer, faults->len));
    guint count = trial->faults->len;
    guint index = fault->part == &recovery_part && count ? 1 + draw(explorer, count) : 0;
    if (fault->part == &recovery_part && !count)
        return;
    trial_add_parts_for(trial, explorer->workload, fault);
    while (fault->part != &recovery_part && index < count &&
           trial_part_index(trial, trial_fault(trial, index)->part) <=
               trial_part_index(trial, fault->part))
        index++;
    g_array_insert_val(trial->faults, index, *fault);
}

struct trial *explorer_next(struct explorer *explorer)
{
    bool builds_on = explorer->kept->len && g_rand_boolean(explorer->random);
    struct trial *trial =
        builds_on ? trial_copy(explorer->kept->pdata[draw(explorer, explorer->kept->len)])
                  : trial_new();
    guint count =
        builds_on ? MIN(trial->faults->len + 1, EXPLORED_FAULTS_MAX) : 2 + draw(explorer, 3);
    if (trial->faults->len == count)
        g_array_remove_index(trial->faults, 1 + draw(explorer, count - 1));
    for (unsigned tries = 0; trial->faults->len < count && tries < DRAWS_MAX; tries++)
        insert_fault(explorer, trial);
    trial->is_brief = true;
    return trial;
}

bool explorer_learn(struct explorer *explorer, const struct trial *trial,
                    const struct novelty *novelty)
{
    bool is_new = false;
    for (size_t i = 0; i < G_N_ELEMENTS(novelty->bits); i++) {
        is_new |= (novelty->bits[i] & ~explorer->seen.bits[i]) != 0;
        explorer->seen.bits[i] |= novelty->bits[i];
    }
    if (is_new && explorer->kept->len == KEPT_MAX)
        g_ptr_array_remove_index_fast(explorer->kept, draw(explorer, KEPT_MAX));
    if (is_new)
        g_ptr_array_add(explorer->kept, trial_copy(trial));
    return is_new;
}
