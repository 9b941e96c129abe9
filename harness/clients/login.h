/* login.h: a login as a URI for another program. */
#pragma once

#include "harness/clients/sql.h"

/* `query` is "" or starts with "?". */
char *login_uri(const struct login *login, const char *query);
char *login_jdbc_url(const struct login *login, bool needs_tls);
