/* command.h: reads and writes the commands of a replication connection.
 *
 * Parsing never fails: whatever is not a well-formed replication command is COMMAND_SQL, and it is
 * the server's job to refuse it. Names are returned unquoted, and folded as the server would. */
#pragma once

#include "decoder/bytes.h"

enum command_kind {
    COMMAND_SQL,
    COMMAND_COPY, /* SQL with a COPY to the client, as a table sync sends it */
    COMMAND_START_LOGICAL,
    COMMAND_START_PHYSICAL,
    COMMAND_CREATE_SLOT,
    COMMAND_DROP_SLOT,
    COMMAND_OTHER, /* a replication command with nothing that we need from it */
};

struct command_option {
    char *name;
    char *value; /* NULL if it was left out */
};

/* Owns its strings. Those that a command does not give are NULL. */
struct command {
    enum command_kind kind;
    char *slot;
    char *plugin;
    char *schema;
    char *table;
    char *rest; /* the statements after the COPY */
    uint64_t start;
    GArray *options; /* of struct command_option */
};

struct command *command_new(enum command_kind kind);
struct command *command_parse(struct span text);
void command_free(struct command *command);

typedef struct command Command;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_free)

void command_add_option(struct command *command, const char *name, const char *value);
const struct command_option *command_find_option(const struct command *command, const char *name);

/* An option without a value is on, and so is one with a value such as "parallel". */
bool command_option_is_on(const struct command *command, const char *name);

/* Returns the text of a COMMAND_START_LOGICAL. */
char *command_format_start(const struct command *command);

/* Appends `text` between two `quote`s, doubling those inside it. */
void append_quoted(GString *out, const char *text, char quote);
