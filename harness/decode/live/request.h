/* request.h: what the user asks of a live slot. Everything in it is borrowed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ack_mode { ACK_NEVER, ACK_AUTO, ACK_MANUAL };

struct slot_request {
    const char *dsn;
    const char *slot;
    const char *plugin;  /* NULL for the slot's own */
    char **publications; /* this and the next end with NULL, or are NULL */
    char **options;      /* each KEY or KEY=VALUE */
    bool create;
    enum ack_mode ack;
    bool until_now;
    uint64_t until;     /* UINT64_MAX if there is no end */
    int64_t timeout_us; /* how long the server may be silent; 0 is for ever */
};
