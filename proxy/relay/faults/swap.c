/* The end of a reorder. Its start and its partner are found in passage.c. */
#include "proxy/relay/faults/passage.h"

void swap_settle(struct flow *flow)
{
    struct swap *swap = &flow->swap;
    if (!swap->rule)
        return;
    if (!swap->partner)
        swap->rule->chosen--;
    outbox_swap_settle(&flow->outbox);
    *swap = (struct swap){ .label = swap->label };
}

void swap_give_up(struct flow *flow)
{
    if (!flow->swap.has_begun)
        swap_settle(flow);
}

void swap_check_limit(struct flow *flow)
{
    if (!flow->swap.rule || flow->swap.partner || outbox_swap_size(&flow->outbox) <= HOLD_SIZE_MAX)
        return;
    relay_notice(flow->relay, NOTICE_HOLD_LIMIT,
                 "nothing to swap %s with came within the limit of %d MB, so it keeps its place",
                 flow->swap.label->str, HOLD_SIZE_MAX >> 20);
    swap_settle(flow);
}
