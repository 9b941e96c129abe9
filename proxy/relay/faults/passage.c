#include "proxy/relay/faults/passage.h"

#include "proxy/actions/strike.h"

void passage_init(struct passage *passage, bool is_txn)
{
    *passage = (struct passage){ .is_txn = is_txn,
                                 .rules = g_ptr_array_new(),
                                 .label = g_string_new(NULL) };
}

void passage_clear(struct passage *passage)
{
    g_ptr_array_unref(passage->rules);
    g_string_free(passage->label, true);
    g_clear_pointer(&passage->copy, g_byte_array_unref);
}

static void report_fired(struct flow *flow, struct rule *rule, const GString *label)
{
    rule->fired++;
    if (flow->relay->watch)
        watch_fault(flow->relay->watch, rule->text, unix_time_of(flow->relay->now_us));
    if (flow->relay->observer)
        observer_fault(flow->relay->observer, rule->text, unix_time_of(flow->relay->now_us));
    journal_fault(flow->relay->journal, flow->relay->id, rule, label->str);
}

static bool is_partner(const struct swap *swap, const struct passage *passage, enum event_type type)
{
    return swap->rule && !swap->first && !swap->partner &&
           swap->rule->pattern.is_txn == passage->is_txn &&
           types_include(swap->rule->pattern.types, type);
}

void passage_open(struct flow *flow, struct passage *passage, enum event_type type)
{
    passage->active = true;
    if (is_partner(&flow->swap, passage, type)) {
        flow->swap.partner = passage;
        outbox_swap_partner(&flow->outbox);
        report_fired(flow, flow->swap.rule, flow->swap.label);
    }
}

static void act(struct flow *flow, struct passage *passage, struct rule *rule,
                struct wal_event *event)
{
    const struct strike strike = { flow, passage, rule, event };
    switch (flow->halted || rule->removed ? EFFECT_NONE : action_of(rule)->act(&strike)) {
    case EFFECT_FIRED:
        report_fired(flow, rule, passage->label);
        break;
    case EFFECT_NONE:
        rule->chosen--; /* so that times= is not used up */
        break;
    case EFFECT_PENDING:
        break;
    }
}

static void label_passage(struct passage *passage, const struct wal_event *event)
{
    if (passage->is_txn)
        g_string_printf(passage->label, "txn %u", event->xid);
    else
        append_event_label(g_string_truncate(passage->label, 0), event);
}

bool passage_offer(struct flow *flow, struct passage *passage, struct rule *rule,
                   struct wal_event *event)
{
    if (!rule_count_match(rule))
        return true;
    if (passage->rules->len == 0)
        label_passage(passage, event);
    g_ptr_array_add(passage->rules, rule);
    if (action_of(rule)->needs_copy && !passage->copy)
        passage->copy = g_byte_array_new();
    if (rule->position == POSITION_BEFORE)
        act(flow, passage, rule, event);
    return !passage->dropped && !flow->halted;
}

void passage_log_rules(struct flow *flow, const struct passage *passage)
{
    struct journal *journal = flow->relay->journal;
    const GPtrArray *rules = passage->rules;
    journal_add_rule(journal, passage->pace.split);
    journal_add_rule(journal, passage->pace.throttle);
    /* No rule is offered what another has dropped, so that one is the last. */
    if (passage->dropped && rules->len)
        journal_add_rule(journal, rules->pdata[rules->len - 1]);
}

static void reach(struct flow *flow, struct passage *passage, enum position position)
{
    for (guint i = 0; i < passage->rules->len; i++) {
        struct rule *rule = passage->rules->pdata[i];
        if (rule->position == position)
            act(flow, passage, rule, NULL);
    }
}

void passage_reach_inside(struct flow *flow, struct passage *passage)
{
    reach(flow, passage, POSITION_INSIDE);
}

void passage_close(struct flow *flow, struct passage *passage)
{
    reach(flow, passage, POSITION_AFTER);
    passage_abandon(flow, passage);
}

void passage_abandon(struct flow *flow, struct passage *passage)
{
    if (flow->swap.first == passage) {
        flow->swap.first = NULL;
        outbox_swap_seal(&flow->outbox);
    } else if (flow->swap.partner == passage) {
        swap_settle(flow);
    }
    if (passage->rules->len)
        g_ptr_array_set_size(passage->rules, 0);
    g_clear_pointer(&passage->copy, g_byte_array_unref);
    *passage = (struct passage){ .is_txn = passage->is_txn,
                                 .rules = passage->rules,
                                 .label = passage->label };
}

void passage_record(struct flow *flow, struct passage *passage, struct span bytes)
{
    if (!passage->copy)
        return;
    if (!passage->is_txn || passage->copy->len + bytes.size <= HOLD_SIZE_MAX) {
        put_span(passage->copy, bytes);
        return;
    }
    g_clear_pointer(&passage->copy, g_byte_array_unref);
    relay_notice(flow->relay, NOTICE_HOLD_LIMIT,
                 "%s is over the limit of %d MB that a rule can keep, so it is not sent again",
                 passage->label->str, HOLD_SIZE_MAX >> 20);
}
