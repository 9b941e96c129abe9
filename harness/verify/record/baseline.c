#include "harness/verify/record/baseline.h"

static void profile_free(struct profile *profile)
{
    g_array_unref(profile->expectations);
    g_free(profile);
}

struct baseline *baseline_new(void)
{
    struct baseline *baseline = g_new0(struct baseline, 1);
    baseline->profiles =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)profile_free);
    return baseline;
}

void baseline_free(struct baseline *baseline)
{
    if (baseline)
        g_hash_table_unref(baseline->profiles);
    g_free(baseline);
}

static void add_profile(struct baseline *baseline, const struct stretch *stretch)
{
    struct profile *profile = g_new(struct profile, 1);
    memcpy(profile->messages, stretch->messages, sizeof profile->messages);
    profile->expectations = g_array_new(false, true, sizeof(struct token_norm));
    g_hash_table_replace(baseline->profiles, g_strdup(stretch->name), profile);
}

/* A token that came more than once may be folded into one delivery in another trial, or not. */
static struct token_norm expectation_from(const struct change *change, unsigned sentinel_unit)
{
    unsigned sightings = change->sent + change->was_copied;
    return (struct token_norm){
        change->fate,
        change->was_copied,
        sightings > 1 ? 1 : MAX(1, change->delivered),
        MAX(change->delivered, sightings > 1 ? sightings * sentinel_unit : 1),
    };
}

void baseline_learn(struct baseline *baseline, const struct ledger *ledger)
{
    add_profile(baseline, &ledger->existing);
    for (guint i = 0; i < ledger->parts->len; i++)
        add_profile(baseline, ledger->parts->pdata[i]);
    baseline->sentinel_unit = 1;
    for (guint i = 0; i < ledger->changes->len; i++) {
        const struct change *change = ledger_change(ledger, i);
        if (change->sent + change->was_copied != 1)
            continue;
        baseline->greatest_unit = MAX(baseline->greatest_unit, change->delivered);
        if (change->stretch == &ledger->sentinels)
            baseline->sentinel_unit = MAX(baseline->sentinel_unit, change->delivered);
    }
    for (guint i = 0; i < ledger->changes->len; i++) {
        const struct change *change = ledger_change(ledger, i);
        const struct profile *profile = baseline_profile(baseline, change->stretch->name);
        const struct token_norm expectation = expectation_from(change, baseline->sentinel_unit);
        if (profile)
            g_array_append_val(profile->expectations, expectation);
        baseline->unsent_tokens += change->stretch->part && change->fate == FATE_UNSEEN;
    }
}

const struct profile *baseline_profile(const struct baseline *baseline, const char *name)
{
    return g_hash_table_lookup(baseline->profiles, name);
}

struct token_norm baseline_expects(const struct baseline *baseline, const struct change *change)
{
    if (!baseline)
        return (struct token_norm){ FATE_UNSEEN, false, 1, UINT_MAX };
    const struct profile *profile = baseline_profile(baseline, change->stretch->name);
    unsigned unit = MAX(baseline->sentinel_unit, baseline->greatest_unit);
    /* The workload may change a row of the harness's own, and so send its token again. */
    if (!profile || change->ordinal >= profile->expectations->len)
        return (struct token_norm){ FATE_UNSEEN, false, 1, unit * (1 + change->mentions) };
    /* And the other way round, as often as there are sentinels. */
    struct token_norm norm =
        g_array_index(profile->expectations, struct token_norm, change->ordinal);
    norm.most += unit * change->echoes;
    return norm;
}
