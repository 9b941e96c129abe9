/* memory: the consumer grows for one large transaction, but not for the same rows in small ones. */
#include "harness/verify/check/check.h"

/* Half of what the part "large-at-once" holds. */
enum { GROWTH_SIZE_MAX = 5000 * 3000 / 2 };

/* The samples are from the first stream, from before the large transaction and from after it. The
 * same rows have come in small transactions before. A heap that merely grows with use, as a JVM's
 * does until it is first collected, has grown as much for those. */
void find_memory_growth(const struct state *state, struct violation *found)
{
    int64_t bytes[3] = { 0 };
    size_t count = 0;
    for (guint i = 0; i < state->last[FACT_MEMORY] && count < G_N_ELEMENTS(bytes); i++) {
        const struct fact *fact = history_fact(state->history, i);
        if (fact->kind == FACT_STARTED && count == 2)
            return;
        if (fact->kind == FACT_MEMORY)
            bytes[count++] = fact->value;
    }
    if (bytes[2] > bytes[1] + MAX(0, bytes[1] - bytes[0]) + GROWTH_SIZE_MAX)
        *found = (struct violation){ ADVICE_MEMORY, .amount = bytes[2] - bytes[1] };
}
