/* script.h: SQL text as a list of statements that remember their lines.
 *
 * It is split as psql would split it, COPY's inline rows included. Two commands are understood:
 * "\session 2" sends what follows over a second connection and "\session 1" returns, and "\sync"
 * waits until the server has decoded all that is written so far. */
#pragma once

#include "base/status.h"

enum { SESSION_COUNT = 2 };

struct script_statement {
    const char *origin; /* interned */
    unsigned line;
    unsigned session;    /* from 0 */
    char *text;          /* NULL for \sync */
    char *copy_data;     /* the rows of a COPY FROM STDIN, or NULL */
    bool leaves_open;    /* a transaction is open after it, in some session */
    const char *excuses; /* the SQLSTATEs with which it may fail, or NULL */
};

/* Returns an array of struct script_statement. A transaction that is never ended is an error. */
GPtrArray *script_parse(const char *origin, unsigned first_line, const char *text, GError **error);

/* The same, but \connect and \encoding are statements too, for the caller to take out. */
GPtrArray *script_parse_dump(const char *origin, const char *text, GError **error);

GPtrArray *script_new(void);

/* Whether the statement matches a regular expression from its start, in any letter case. */
bool statement_matches(const struct script_statement *statement, const char *pattern);

bool statement_has_token(const struct script_statement *statement);
