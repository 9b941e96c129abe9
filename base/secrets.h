/* secrets.h: the passwords that this process knows, kept out of what it prints and saves.
 *
 * - A password is found by its value, also with the escapes of a URI, JSON, XML, SQL or a shell.
 * - One that is short or a usual name is hidden only where it is a whole word.
 * - Text has to be hidden before it is cut, as append_shortened does, or a part could be left. */
#pragma once

#include <glib.h>

/* NULL and "" are no secrets. Forked workers inherit the rest. */
void secret_add(const char *value);

/* Puts *** in place of each. */
void secrets_hide(GString *text);
