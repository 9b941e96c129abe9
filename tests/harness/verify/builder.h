/* builder.h: makes up the history of a trial, a millisecond for each fact. */
#pragma once

#include "harness/verify/check/checker.h"
#include "tests/support/suite.h"

#define ADD(history, ...) add_fact(history, (struct fact){ .kind = __VA_ARGS__ })

enum { PATIENCE_US = 25000000, WORKLOAD_END = 1000000 };

static inline int64_t last_time(const struct history *history)
{
    return history->facts->len ? history_fact(history, history->facts->len - 1)->at_us : 0;
}

/* Its `at_us` is a further delay. */
static inline void add_fact(struct history *history, struct fact fact)
{
    fact.at_us += last_time(history) + 1000;
    history_add(history, fact);
}

/* The part "rows" has the first `count` tokens, and the next is a sentinel. The consumer streams.
 */
static inline struct history *begin_history(struct terms terms, unsigned count)
{
    terms.title = terms.sink = terms.postgres = "made up";
    terms.nonce = "abcdef";
    terms.patience_us = PATIENCE_US;
    terms.is_builtin = true;
    terms.keeps_order = true;
    terms.sentinel_unit = terms.has_baseline ? MAX(1, terms.sentinel_unit) : 0;
    struct history *history = history_new(terms);
    ADD(history, FACT_SET_UP);
    ADD(history, FACT_PART_BEGAN, .part = "rows", .lsn = 1);
    ADD(history, FACT_WRITTEN, .part = "rows", .count = count, .other = 1);
    ADD(history, FACT_WORKLOAD_END, .part = "rows", .lsn = WORKLOAD_END, .value = 1);
    ADD(history, FACT_SENTINEL_AWAITED);
    ADD(history, FACT_WRITTEN, .part = SENTINELS, .token = count, .count = 1);
    ADD(history, FACT_STARTED);
    ADD(history, FACT_STREAM);
    return history;
}

static inline uint64_t lsn_of(unsigned token)
{
    return 100 * (uint64_t)(token + 1);
}

/* One transaction. */
static inline void send_rows(struct history *history, unsigned first, unsigned count)
{
    for (unsigned token = first; token < first + count; token++)
        ADD(history, FACT_SENT, .part = "rows", .name = "t", .op = EVENT_INSERT, .xid = first + 1,
            .lsn = lsn_of(token), .token = token, .count = 1, .value = 1);
    uint64_t lsn = lsn_of(first + count - 1) + 10;
    ADD(history, FACT_COMMIT, .part = "rows", .op = EVENT_COMMIT, .xid = first + 1, .lsn = lsn,
        .end_lsn = lsn + 10, .value = count);
}

static inline void deliver(struct history *history, unsigned token, unsigned times)
{
    while (times--)
        ADD(history, FACT_DELIVERED, .token = token, .count = 1);
}

static inline void kill_and_restart(struct history *history, uint64_t start)
{
    ADD(history, FACT_FAULT, .name = "kill", .part = "rows");
    ADD(history, FACT_STREAM_ENDED);
    ADD(history, FACT_STARTED);
    ADD(history, FACT_STREAM, .lsn = start);
}

static inline const struct judgement *look(struct checker *checker, int64_t later_us)
{
    ADD(checker->history, FACT_LOOKED, .at_us = later_us);
    return checker_update(checker);
}

/* Delivers the sentinel, and lets every timer run out. */
static inline const struct judgement *finish(struct checker *checker)
{
    checker_update(checker);
    deliver(checker->history, checker->state->changes->len - 1, 1);
    return look(checker, 2 * (int64_t)PATIENCE_US);
}
