/* skip.h: the error that says "this cannot be tried here", with the reason.
 *
 * Code that does not look for it sees an error without a verdict, so it never becomes a pass. */
#pragma once

#include "base/status.h"

#define SKIP_ERROR g_quark_from_static_string("walfault-skip")

/* Sets `error` and is false. */
#define set_skip(error, ...) (g_set_error(error, SKIP_ERROR, 0, __VA_ARGS__), false)

static inline bool error_is_skip(const GError *error)
{
    return error && error->domain == SKIP_ERROR;
}
