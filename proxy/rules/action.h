/* action.h: what the rule parser and the relay have to know about an action.
 *
 * Each action is a file in proxy/actions/ that defines action_NAME, and a row of ACTIONS in rule.h.
 */
#pragma once

#include "proxy/rules/rule.h"

struct flow;
struct strike;

enum effect_result {
    EFFECT_FIRED,
    EFFECT_PENDING, /* it fires later, if at all */
    EFFECT_NONE,    /* it could not apply */
};

/* Why a rule makes no sense, and the setting to point at, if any. Without a reason there is none.
 */
struct objection {
    const char *setting;
    const char *reason;
};

/* What the link does on reaching the mark that flow_stop leaves. */
enum stop_kind { STOP_CLOSE, STOP_RESET, STOP_FREEZE };

/* Only `name` and `act` are required. */
struct action_spec {
    const char *name;
    bool takes_position;
    enum position default_position;
    bool refuses_txn;
    event_types types;        /* that it can act on; zero for all */
    const char *types_reason; /* completes "ACTION needs ..." */
    const char *settings[4];  /* rows of the table in options.c, ended by NULL */
    bool takes_assignments;   /* after "to" */
    struct objection (*object)(const struct rule *rule);

    enum effect_result (*act)(const struct strike *strike);
    /* Changes the bytes of a message that the rule chose, after any `set`. */
    void (*edit)(GByteArray *frame, enum event_type type, const struct rule *rule);
    /* Adds a message for the client, once tell_client has found a gap between two others. */
    void (*speak)(struct flow *to_client, const struct rule *rule);
    bool needs_whole;   /* the message cannot be streamed through */
    bool needs_copy;    /* of what was forwarded */
    bool moves_content; /* so it cannot single out one event of a message that holds several */
    bool uses_chance;
    enum stop_kind stop;
};

#define DECLARE_ACTION(NAME, name) extern const struct action_spec action_##name;
ACTIONS(DECLARE_ACTION)
#undef DECLARE_ACTION

extern const struct action_spec *const actions[ACTION_COUNT];

static inline const struct action_spec *action_of(const struct rule *rule)
{
    return actions[rule->action];
}
