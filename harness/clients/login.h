/* login.h: a login as a URI for another program, and its password kept out of what we print. */
#pragma once

#include "harness/clients/sql.h"

/* `query` is "" or starts with "?". */
char *login_uri(const struct login *login, const char *query);
char *login_jdbc_url(const struct login *login, bool needs_tls);

/* A short password can be a common word, so that is hidden only where it stands as a password.
 * NULL hides nothing. */
void hide_password(GString *text, const char *password);
