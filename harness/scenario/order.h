/* order.h: walks through the steps without a server, to find one that cannot work where it stands:
 * an ACK of an event that nothing has expected, a start of a server that is running, and the like.
 *
 * - It walks once for each major version, and refuses only a step that works on none.
 * - What depends on a saved result, or on what SQL and programs do, is taken to be right. */
#pragma once

#include "harness/yaml/node.h"

/* `steps` have passed sequence_check. */
bool step_order_check(const struct node *steps, GError **error);
