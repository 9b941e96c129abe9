#include "harness/verify/plan/rules.h"

#define FIRST PICK_FIRST
#define ENDS (PICK_FIRST | PICK_LAST)
#define FIRST_TWO (PICK_FIRST | PICK_SECOND)
#define FEW (FIRST_TWO | PICK_LAST)

#define ONCE .scope = SCOPE_ONCE
#define TYPICAL .scope = SCOPE_TYPICAL
#define EVERYWHERE .scope = SCOPE_ALL
#define IN_COPY .scope = SCOPE_COPY
#define IN(traits) .scope = SCOPE_TRAITS, .part_traits = (traits)
#define PATIENTLY .is_patient = true
#define POSITIONS (PART_SHARES_LSN | PART_ADJACENT | PART_INTERLEAVED)

#define REFUSAL(name)                                                                              \
    {                                                                                              \
        "sink-refuse-" name, PLACE_HOLDING, FIRST, ONCE                                            \
    }

#define ROWS .messages = EVENTS_ROW
#define COMMITS .messages = EVENTS_SETTLING
#define RESULTS .messages = EVENTS(QUERY) /* of a poll */
#define ANY .messages = (EVENTS_DATA & ~EVENTS(RAW))

/* One trial for each way in which consumers are known to lose or repeat. */
static const struct plan_rule classics[] = {
    { "kill", PLACE_HOLDING, FIRST, ONCE },
    { "lost-acks-kill", PLACE_AFTER, FIRST, TYPICAL, COMMITS },
    { "open-exit", PLACE_START, FIRST, ONCE },
    { "acks", PLACE_START, FIRST, .scope = SCOPE_FIRST },
    { "kill", PLACE_DELIVERY, FIRST, TYPICAL },
    { "kill", PLACE_ACK, FIRST, ONCE },
    /* It starts early since it waits the longest, and a run ends no sooner than it does. */
    { "half-open", PLACE_START, FIRST, ONCE },
    { "kill", PLACE_AFTER, FIRST, TYPICAL, RESULTS },
    { "kill", PLACE_AFTER, ENDS, IN_COPY, .messages = EVENTS(COPY) },
    { "kill", PLACE_HOLDING, FIRST, IN_COPY },
    { "kill", PLACE_ACK, FIRST, IN(PART_ADJACENT | PART_INTERLEAVED | PART_LIVE) },
    { "kill", PLACE_DELIVERY, FIRST, IN(PART_SHARES_LSN) },
    { "kill", PLACE_AFTER, FIRST, IN(PART_SHARES_LSN), .messages = EVENTS(INSERT) },
    { "kill", PLACE_HOLDING, PICK_SECOND, IN(PART_SHARES_LSN) },
    { "sink-error", PLACE_HOLDING, FIRST, ONCE },
    { "sink-lost-reply", PLACE_DELIVERY, FIRST, TYPICAL },
    { "cut", PLACE_AFTER, PICK_MIDWAY, TYPICAL, .messages = EVENTS(INSERT) },
    { "kill", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "kill", PLACE_ACK, FIRST, ONCE, PATIENTLY },
    { "power-loss", PLACE_ACK, FIRST, ONCE },
    { "file-survey", PLACE_START, FIRST, ONCE },
    { "sink-crash", PLACE_ACK, PICK_LAST, ONCE },
    { "sink-late", PLACE_HOLDING, FIRST, TYPICAL },
    { "sink-refuse-body", PLACE_HOLDING, FIRST, ONCE },
    { "open-kill", PLACE_START, FIRST, ONCE },
    { "open-term", PLACE_START, FIRST, ONCE },
    { "new-slot", PLACE_ACK, FIRST, ONCE },
    { "failover", PLACE_ACK, FIRST, ONCE },
    { 0 },
};

/* These wait for timers, so they start early and overlap with the rest. */
static const struct plan_rule slow[] = {
    { "kill", PLACE_HOLDING, FIRST, ONCE, PATIENTLY },
    { "busy", PLACE_HOLDING, FIRST, ONCE },
    { "sink-error", PLACE_HOLDING, FIRST, ONCE, PATIENTLY },
    { "power-loss", PLACE_ACK, FIRST, ONCE, PATIENTLY },
    { "sink-crash", PLACE_ACK, PICK_LAST, ONCE, PATIENTLY },
    { "error", PLACE_AFTER, FIRST, ONCE, COMMITS },
    { "split", PLACE_INSIDE, FIRST, ONCE, .messages = EVENTS(INSERT) },
    { "restart", PLACE_ACK, FIRST, ONCE },
    { "held-slot", PLACE_AFTER, FIRST, ONCE, COMMITS },
    { "idle-slot", PLACE_START, FIRST, .scope = SCOPE_FIRST },
    { "shutdown", PLACE_START, FIRST, .scope = SCOPE_FIRST },
    { "kill", PLACE_ACK, FIRST, IN(PART_ADJACENT), PATIENTLY },
    { 0 },
};

/* Conditions that few trials set up, and real bugs need. */
static const struct plan_rule rare[] = {
    { "kill", PLACE_DELIVERY, FIRST, TYPICAL, .then = { "recovery-survey", PLACE_START, 1 } },
    { "wal-boundary", PLACE_START, FIRST, ONCE, .then = { "lost-acks-kill", PLACE_ACK, 1 } },
    { "kill", PLACE_DELIVERY, FIRST, .scope = SCOPE_PAST_BATCH },
    { "kill", PLACE_HOLDING, FIRST, IN(PART_ENDS_EMPTY) },
    { "kill", PLACE_ACK, PICK_SECOND, IN(PART_ENDS_EMPTY) },
    REFUSAL("400"),
    REFUSAL("constraint"),
    REFUSAL("429"),
    REFUSAL("column"),
    REFUSAL("409"),
    REFUSAL("serialization"),
    REFUSAL("404"),
    REFUSAL("table"),
    REFUSAL("413"),
    REFUSAL("read-only"),
    REFUSAL("401"),
    REFUSAL("redirect"),
    { "read-back", PLACE_START, FIRST, ONCE },
    { 0 },
};

/* Every other kind of fault, once. */
static const struct plan_rule each_kind[] = {
    { "crash", PLACE_ACK, PICK_LAST, TYPICAL },
    { "lost-acks", PLACE_AFTER, PICK_LAST, TYPICAL, COMMITS },
    { "lost-acks-kill", PLACE_AFTER, FIRST, IN(POSITIONS), COMMITS },
    { "wal-boundary", PLACE_START, FIRST, ONCE },
    { "term", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "term", PLACE_AFTER, FIRST, ONCE, COMMITS },
    { "term", PLACE_HOLDING, FIRST, ONCE },
    { "reset", PLACE_INSIDE, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "split", PLACE_HEADER, FIRST, ONCE, .messages = EVENTS(INSERT) },
    { "split", PLACE_INSIDE, FIRST, ONCE, .messages = EVENTS(INSERT), PATIENTLY },
    { "sink-stall", PLACE_HOLDING, FIRST, ONCE },
    { "sink-stall", PLACE_HOLDING, FIRST, IN(PART_ONE_KEY) },
    { "sink-error", PLACE_HOLDING, FIRST, IN(PART_ONE_KEY) },
    { "sink-cut", PLACE_HOLDING, FIRST, IN(PART_ONE_KEY) },
    { "sink-cut", PLACE_HOLDING, FIRST, TYPICAL },
    { "kill", PLACE_HOLDING, FEW, TYPICAL },
    { "kill", PLACE_DELIVERY, FEW, TYPICAL },
    { "kill", PLACE_DELIVERY, FIRST_TWO, IN_COPY },
    { "kill", PLACE_AFTER, PICK_EACH | PICK_LAST, IN_COPY, .messages = EVENTS(QUERY) },
    { "cut", PLACE_AFTER, FEW, IN_COPY, .messages = EVENTS(COPY) },
    { "kill", PLACE_START, FIRST, ONCE },
    { "kill", PLACE_HOLDING, PICK_SECOND, .scope = SCOPE_PAST_BATCH },
    { 0 },
};

/* Kills cost the least, so they are what goes to every point. */
static const struct plan_rule kills[] = {
    { "kill", PLACE_AFTER, FEW, TYPICAL, ANY },
    { "kill", PLACE_AFTER, FEW, IN(POSITIONS | PART_LIVE), ANY },
    { "kill", PLACE_DELIVERY, FEW, IN(POSITIONS | PART_LARGE) },
    { "kill", PLACE_HOLDING, FIRST_TWO, IN(POSITIONS | PART_LARGE | PART_LIVE) },
    { "lost-acks-kill", PLACE_AFTER, PICK_LAST, EVERYWHERE, COMMITS },
    { "kill", PLACE_AFTER, PICK_LAST, EVERYWHERE,
      .messages = EVENTS_CHANGE | EVENTS(TYPE) | EVENTS(ORIGIN) | EVENTS(MESSAGE) },
    { 0 },
};

/* A consumer that reconnects by itself carries state over. */
static const struct plan_rule cuts[] = {
    { "cut", PLACE_AFTER, FEW, TYPICAL, ANY },
    { "cut", PLACE_ACK, FIRST, ONCE },
    { "cut", PLACE_AFTER, FIRST, TYPICAL, RESULTS },
    { "cut", PLACE_ACK, FIRST, IN(POSITIONS | PART_LIVE) },
    { "cut", PLACE_AFTER, PICK_MIDWAY, IN(POSITIONS | PART_LIVE | PART_LARGE), ROWS },
    { "cut", PLACE_AFTER, FIRST, IN(PART_LIVE), ANY },
    { "cut", PLACE_AFTER, PICK_LAST, IN(PART_LARGE), ROWS },
    { "cut", PLACE_HOLDING, FIRST, TYPICAL },
    { "cut", PLACE_DELIVERY, FIRST, TYPICAL },
    { "cut", PLACE_INSIDE, FIRST, ONCE, ANY },
    { "cut", PLACE_HEADER, FIRST, ONCE, .messages = EVENTS(INSERT) | EVENTS(COMMIT) },
    { "lost-acks", PLACE_AFTER, ENDS, ONCE, COMMITS },
    { "lost-acks", PLACE_AFTER, ENDS, IN(POSITIONS | PART_LIVE), COMMITS },
    { "reset", PLACE_AFTER, FIRST, ONCE, ANY },
    { "error", PLACE_AFTER, FIRST, ONCE, ANY },
    { 0 },
};

static const struct plan_rule other_points[] = {
    { "term", PLACE_AFTER, FIRST, TYPICAL, ANY },
    { "term", PLACE_DELIVERY, FIRST, TYPICAL },
    { "term", PLACE_ACK, FIRST, ONCE },
    { "power-loss", PLACE_ACK, PICK_LAST, TYPICAL },
    { "power-loss", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "sink-crash", PLACE_ACK, FIRST, ONCE },
    { "sink-refuse-body", PLACE_HOLDING, PICK_SECOND, ONCE },
    { "term", PLACE_AFTER, PICK_MIDWAY, IN_COPY, .messages = EVENTS(COPY) },
    { "split", PLACE_INSIDE, FIRST, ONCE, ANY },
    { "split", PLACE_HEADER, FIRST, ONCE, .messages = EVENTS(BEGIN) | EVENTS(COMMIT) },
    { "sink-error", PLACE_HOLDING, FIRST, IN(PART_LARGE | PART_SHARES_LSN | PART_COUNTS_EFFECTS) },
    { "sink-error", PLACE_HOLDING, PICK_SECOND, ONCE },
    { "sink-error", PLACE_HOLDING, FIRST, IN_COPY },
    { "sink-cut", PLACE_HOLDING, FEW, ONCE },
    { "sink-lost-reply", PLACE_DELIVERY, FEW, TYPICAL },
    { "held-slot", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "crash", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "crash", PLACE_ACK, PICK_LAST, IN(PART_ADJACENT | PART_TWO_PHASE) },
    { "restart", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "failover", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT) },
    { "kill", PLACE_INSIDE, FIRST, ONCE, .messages = EVENTS(INSERT) | EVENTS(COMMIT) },
    { "kill", PLACE_ACK, ENDS, EVERYWHERE },
    { "kill", PLACE_DELIVERY, FIRST, EVERYWHERE },
    { 0 },
};

/* A second fault, while the consumer recovers from the first. */
static const struct plan_rule pairs[] = {
    { "lost-acks-kill", PLACE_AFTER, PICK_LAST, ONCE, COMMITS,
      .then = { "recovery-survey", PLACE_START, 1 } },
    { "kill", PLACE_AFTER, PICK_MIDWAY, ONCE, .messages = EVENTS(INSERT),
      .then = { "recovery-survey", PLACE_START, 1 } },
    { "lost-acks-kill", PLACE_AFTER, PICK_LAST, TYPICAL, COMMITS,
      .then = { "kill", PLACE_ACK, 1 } },
    { "lost-acks", PLACE_AFTER, FIRST, TYPICAL, COMMITS, .then = { "kill", PLACE_HOLDING, 1 } },
    { "cut", PLACE_AFTER, PICK_MIDWAY, TYPICAL, .messages = EVENTS(INSERT),
      .then = { "cut", PLACE_AFTER, 3 } },
    { "kill", PLACE_AFTER, PICK_MIDWAY, TYPICAL, .messages = EVENTS(INSERT),
      .then = { "kill", PLACE_DELIVERY, 1 } },
    { "kill", PLACE_AFTER, PICK_MIDWAY, TYPICAL, .messages = EVENTS(INSERT),
      .then = { "lost-acks-kill", PLACE_ACK, 1 } },
    { "crash", PLACE_ACK, PICK_LAST, TYPICAL, .then = { "kill", PLACE_ACK, 1 } },
    { 0 },
};

const struct plan_rule *const rule_tiers[TIER_COUNT] = {
    classics, slow, rare, each_kind, kills, cuts, other_points, pairs,
};
