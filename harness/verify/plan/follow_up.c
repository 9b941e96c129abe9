#include "harness/verify/plan/follow_up.h"

/* What is tried at a step, the most revealing first. */
static const struct {
    const char *kind;
    unsigned places;
    bool in_recovery_too;
} aims[] = {
    { "file-kill", PLACES_AT_FILE, true },      { "kill", PLACES(DELIVERY) | PLACES(AFTER), true },
    { "file-sync-error", PLACES(SYNC), false }, { "file-full", PLACES(WRITE), false },
    { "power-loss", PLACES(SYNC), false },
};

struct step {
    enum place place;
    unsigned nth;
};

/* Digits are left out, since they often count files of one kind. */
static void append_step(GString *key, const struct fact *fact)
{
    g_string_append_printf(key, "/%c/", 'a' + fact->place);
    for (const char *at = fact->name; at && *at; at++)
        g_string_append_len(key, at, !g_ascii_isdigit(*at));
}

/* A call is distinct if no earlier one of its kind, on its file, came after the same call. */
static GArray *distinct_steps(const struct history *history)
{
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned counts[PLACE_COUNT] = { 0 };
    unsigned taken[PLACE_COUNT] = { 0 };
    const struct fact *before = &(struct fact){ 0 };
    for (guint i = 0; i < history->facts->len; i++) {
        const struct fact *fact = history_fact(history, i);
        if (fact->kind != FACT_STEP)
            continue;
        const struct step step = { fact->place, ++counts[fact->place] };
        GString *key = g_string_new(NULL);
        append_step(key, before);
        append_step(key, fact);
        before = fact;
        bool is_new = g_hash_table_add(seen, g_string_free(key, false)) ||
                      !places_include(PLACES_AT_FILE, step.place);
        if (is_new && taken[step.place]++ < STEPS_AIMED_AT_MAX)
            g_array_append_val(steps, step);
    }
    return steps;
}

GPtrArray *follow_up_trials(const struct plan_input *input, const struct trial *survey,
                            const struct history *history)
{
    GPtrArray *trials = trial_array_new();
    g_autoptr(GArray) steps = distinct_steps(history);
    guint last = survey->faults->len - 1;
    const struct part *part = trial_fault(survey, last)->part;
    for (size_t i = 0; i < G_N_ELEMENTS(aims); i++) {
        const struct fault_kind *kind = fault_kind_find(aims[i].kind, NULL);
        if (plan_obstacle(input, kind) || (part == &recovery_part && !aims[i].in_recovery_too))
            continue;
        for (guint j = 0; j < steps->len; j++) {
            const struct step *step = &g_array_index(steps, struct step, j);
            if (!places_include(aims[i].places, step->place))
                continue;
            struct trial *trial = trial_copy(survey);
            g_array_index(trial->faults, struct fault, last) =
                (struct fault){ kind, step->place, step->place == PLACE_AFTER ? EVENT_QUERY : 0,
                                step->nth, .part = part };
            trial->is_brief = true;
            g_ptr_array_add(trials, trial);
        }
    }
    return trials;
}
