/* status.h: the four exit codes, and errors that carry one.
 *
 * A function that fails returns its reason as a GError whose code is the status that the failure
 * deserves. Only the commands print errors. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum status {
    STATUS_PASSED = 0,
    STATUS_FAILED = 1,     /* a check failed */
    STATUS_BAD_INPUT = 2,  /* bad usage, rule or scenario file */
    STATUS_NO_VERDICT = 3, /* the check could not be made */
};

/* Apart from a pass, the lower code outranks the higher. */
static inline enum status status_worse(enum status a, enum status b)
{
    return a == STATUS_PASSED || (b != STATUS_PASSED && b < a) ? b : a;
}

void set_error(GError **error, enum status status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Each sets `error` and is false, so that a function can end with `return fail(...)`. */
#define fail(error, ...) (set_error(error, STATUS_FAILED, __VA_ARGS__), false)
#define bad_input(error, ...) (set_error(error, STATUS_BAD_INPUT, __VA_ARGS__), false)
#define no_verdict(error, ...) (set_error(error, STATUS_NO_VERDICT, __VA_ARGS__), false)

/* Adds to the end of the message of an error that is set. */
void error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An error from a library counts as STATUS_NO_VERDICT. */
enum status error_status(const GError *error);
