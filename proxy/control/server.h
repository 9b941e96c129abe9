/* server.h: the control API over HTTP, on the loop that carries the traffic.
 *
 * There is no authentication, so what a web page could send is refused, and so is a large request.
 */
#pragma once

#include "proxy/control/fleet.h"

enum { REQUEST_BODY_SIZE_MAX = 1 << 20, REQUEST_HEADERS_SIZE_MAX = 64 << 10 };

/* Borrows `fleet`. Port 0 is replaced by the one that the system chose. */
struct control *control_new(struct fleet *fleet, struct address *address, GError **error);

/* The loop must not run again afterwards. */
void control_free(struct control *control);

typedef struct control Control;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Control, control_free)

/* Whether only this machine can reach it. */
bool control_is_local(const struct control *control);
