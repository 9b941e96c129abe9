#include "proxy/rules/action.h"

#define POINT_TO_ACTION(NAME, name) [ACTION_##NAME] = &action_##name,
const struct action_spec *const actions[ACTION_COUNT] = { ACTIONS(POINT_TO_ACTION) };
