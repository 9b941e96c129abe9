/* types.h: the column types of the rebuild workload, and the values that they take. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct column_type {
    const char *name;
    const char *awkward; /* SQL literals, separated by commas */
    const char *random;  /* an SQL expression that can be cast to the type */
    /* The server's function for the binary form, if the decoder should leave that as it is. */
    const char *send;
    int since; /* the first major version that has these values, or 0 */
};

extern const struct column_type column_types[];
extern const unsigned column_type_count;

/* The statements that create the types which are not built in. */
extern const char *const column_types_setup;
