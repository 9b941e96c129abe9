#include "harness/verify/system/recorder.h"

#include "base/secrets.h"

struct recorder *recorder_new(struct history *history)
{
    return g_memdup2(&(struct recorder){ history, .checker = checker_new(history) },
                     sizeof(struct recorder));
}

void recorder_free(struct recorder *recorder)
{
    checker_free(recorder->checker);
    g_free(recorder);
}

void recorder_note_activity(struct recorder *recorder)
{
    recorder->activity_us = g_get_monotonic_time();
}

void record_fact(struct recorder *recorder, struct fact fact)
{
    const uint64_t active = FACTS(STARTED) | FACTS(AWAITING) | FACTS(SENTINEL_AWAITED) |
                            FACTS(STEP) | FACTS(WRITING) | FACTS(DISCARDED) | FACTS(DELIVERED);
    g_autoptr(GString) text = fact.text ? g_string_new(fact.text) : NULL;
    if (text)
        secrets_hide(text);
    fact.text = text ? text->str : NULL;
    fact.at_us = g_get_monotonic_time();
    recorder->activity_us = fact_is(&fact, active) ? fact.at_us : recorder->activity_us;
    history_add(recorder->history, fact);
}

unsigned record_tokens(struct recorder *recorder, enum fact_kind kind, struct span text)
{
    unsigned count = 0;
    for (unsigned token = 0; recorder_find_token(recorder, &text, &token); count++)
        RECORD(recorder, kind, .token = token, .count = 1);
    return count;
}

struct token_text record_new_token(struct recorder *recorder, struct fact written)
{
    written.kind = FACT_WRITTEN;
    written.token = recorder->tokens++;
    written.count = 1;
    record_fact(recorder, written);
    return recorder_token(recorder, written.token);
}
