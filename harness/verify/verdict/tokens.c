#include "harness/verify/verdict/tokens.h"

#include "base/text.h"

static bool is_owed(const struct ledger *ledger, const struct terms *terms,
                    const struct change *change, const struct token_norm *expected)
{
    if (change->stretch == &ledger->sentinels || (terms->copied_again && !change->survives))
        return false;
    if (change->stretch == &ledger->extras && !change->may_be_unpublished)
        return change->fate != FATE_ABORTED;
    if (terms->copies_rows && (change->was_copied || expected->was_copied))
        return true;
    return change->fate == FATE_COMMITTED || expected->fate == FATE_COMMITTED ||
           (terms->owes_older_rows && change->is_older_than_slot);
}

struct verdict_on_change {
    const struct change *change;
    enum finding_type finding;
    unsigned unit;
};

/* A row can come through the copy in one trial, and through the stream in another. But once it is
 * in the sink, the delete that has its token as the key has to follow. */
static unsigned least_deliveries(const struct terms *terms, const struct change *change,
                                 const struct token_norm *expected)
{
    if (!terms->copies_rows && !terms->copied_again)
        return expected->least;
    unsigned unit = terms->baseline ? terms->baseline->sentinel_unit : 1;
    bool owes_delete = terms->owes_older_rows && change->fate == FATE_COMMITTED;
    return 1 + (owes_delete ? MIN(change->before_delete, unit) : 0);
}

static struct verdict_on_change judge_change(const struct ledger *ledger, const struct terms *terms,
                                             const struct change *change)
{
    const struct token_norm expected = baseline_expects(terms->baseline, change);
    unsigned least = least_deliveries(terms, change, &expected);
    bool may_lose = terms->promise == AT_MOST_ONCE && terms->had_faults;
    if (change->delivered && (change->fate == FATE_ABORTED || expected.fate == FATE_ABORTED))
        return (struct verdict_on_change){ change, FINDING_CORRUPT, 0 };
    if (change->delivered > expected.most)
        return (struct verdict_on_change){ change, FINDING_DUPLICATED, expected.most };
    if (change->delivered < least && !may_lose && is_owed(ledger, terms, change, &expected))
        return (struct verdict_on_change){ change, FINDING_LOST, least };
    return (struct verdict_on_change){ .change = change };
}

void change_append(GString *out, const struct ledger *ledger, const struct change *change)
{
    const struct part *part = change->stretch->part;
    g_string_append(out, token_of(ledger, change).text);
    if (types_include(EVENTS_CHANGE, change->op) && change->table)
        g_string_append_printf(out, ", %s on %s", event_type_name(change->op), change->table);
    if (change->xid)
        g_string_append_printf(out, ", transaction %u", change->xid);
    if (!part)
        g_string_append(out, change->is_older_than_slot ? ", a row older than the slot"
                             : change->stretch == &ledger->extras
                                 ? ", written during a hand-over or after a fault"
                                 : ", a sentinel");
    else if (part->traits & PART_USERS)
        g_string_append_printf(out, ", line %u of the workload", change->line);
    else
        g_string_append_printf(out, ", part \"%s\"", part->name);
}

static void add_detail(struct discrepancy *found, const struct ledger *ledger,
                       const struct verdict_on_change *verdict)
{
    const struct change *change = verdict->change;
    g_autoptr(GString) line = g_string_new(NULL);
    change_append(line, ledger, change);
    if (change->delivered && verdict->unit)
        g_string_append_printf(line, ": %u time%s, not %u", change->delivered,
                               plural(change->delivered), verdict->unit);
    discrepancy_add(found, line->str, change, ledger);
}

static int compare_verdicts(const void *a, const void *b)
{
    return change_compare(((const struct verdict_on_change *)a)->change,
                          ((const struct verdict_on_change *)b)->change);
}

void tokens_compare(const struct ledger *ledger, const struct terms *terms,
                    struct discrepancy *found)
{
    g_autoptr(GArray) wrong = g_array_new(false, false, sizeof(struct verdict_on_change));
    for (guint i = 0; i < ledger->changes->len; i++) {
        const struct verdict_on_change verdict =
            judge_change(ledger, terms, ledger_change(ledger, i));
        if (verdict.finding == FINDING_DUPLICATED && terms->promise == AT_LEAST_ONCE)
            found->duplicates++;
        else if (verdict.finding)
            g_array_append_val(wrong, verdict);
    }
    g_array_sort(wrong, compare_verdicts);
    static const enum finding_type by_weight[] = { FINDING_CORRUPT, FINDING_LOST,
                                                   FINDING_DUPLICATED };
    for (size_t weight = 0; weight < G_N_ELEMENTS(by_weight) && !found->count; weight++) {
        for (guint i = 0; i < wrong->len; i++) {
            const struct verdict_on_change *verdict =
                &g_array_index(wrong, struct verdict_on_change, i);
            if (verdict->finding == by_weight[weight]) {
                found->finding = verdict->finding;
                add_detail(found, ledger, verdict);
            }
        }
    }
    found->is_final = found->finding != FINDING_LOST;
}
