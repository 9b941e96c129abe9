/* cause.h: the causes that a diagnosis can name, and what is said about each. */
#pragma once

enum root_cause {
    CAUSE_CLIENT_NOT_READING,
    CAUSE_CLIENT_NOT_REPLYING,
    CAUSE_SERVER_BUSY,
    CAUSE_NETWORK_SILENT,
    CAUSE_SLOT_NOT_ADVANCING,
    CAUSE_SLOT_IN_USE,
    CAUSE_POISON_MESSAGE,
    CAUSE_SHUTDOWN_BLOCKED,
    CAUSE_COUNT
};

struct cause_texts {
    const char *name;
    const char *meaning;
    const char *fix;
    const char *scenario; /* the bundled one that reproduces it */
};

const struct cause_texts *cause_texts(enum root_cause cause);

/* Gives "client-not-reading". */
const char *cause_name(enum root_cause cause);
