#include "tests/harness/verify/builder.h"

#define CLASH(table) "duplicate key value violates unique constraint \"" table "_pkey\""

static const struct {
    const char *printed;
    bool turns_off;
    bool fires_always;
    const char *blamed;
} stalls[] = {
    { CLASH("audit"), .blamed = "noted on t" },
    { CLASH("orders"), .blamed = NULL },
    { CLASH("audit"), .turns_off = true },
    { CLASH("audit"), .turns_off = true, .fires_always = true, .blamed = "noted on t" },
};

TEST_EACH(a_stall_is_put_down_to_a_trigger_only_if_its_row_is_in_the_way, stalls)
{
    g_autoptr(History) history = begin_history((struct terms){ 0 }, 1);
    ADD(history, FACT_TRIGGER, .name = "log.audit", .text = "noted on t",
        .value = stalls[_i].fires_always);
    if (stalls[_i].turns_off)
        ADD(history, FACT_TRIGGERS_OFF);
    send_rows(history, 0, 1);
    ADD(history, FACT_PRINTED, .text = stalls[_i].printed);
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *judgement = look(checker, 2 * (int64_t)PATIENCE_US);
    ck_assert_int_eq(judgement->finding.problem, FINDING_STALLED);
    ck_assert_pstr_eq(judgement->cause.trigger, stalls[_i].blamed);
}
