/* waiting.h: the query of a request that waits for a rule to fire: "fired=2&timeout=30s". */
#pragma once

#include "base/clock.h"
#include "base/status.h"

/* Less than the time after which an idle connection is closed. */
#define WAIT_US_MAX SECONDS(240)

struct rule_wait {
    uint64_t fired;
    int64_t timeout_us;
};

/* `query` may be NULL. An unknown key is refused, since a misspelt count would end a wait early. */
bool rule_wait_parse(struct rule_wait *wait, const char *query, GError **error);
