/* statement.h: runs a step's SQL in the step's session, and checks the step's claim about it: what
 * it `returns:`, that it `fails:`, that it `blocks:`, or else that it succeeds. */
#pragma once

#include "harness/verbs/support/refusal.h"

#define BLOCKS_KEY                                                                                 \
    {                                                                                              \
        "blocks", SHAPE_TEXT, check_boolean,                                                       \
            .about = "The statement comes to wait for another session, and is left waiting."       \
    }

struct statement {
    struct stage *stage;
    const struct step *step;
    struct server *server;
    struct server *peer; /* where a walsender may wait on its behalf, or NULL */
    struct sql *sql;
    PGresult *outcome;
};

/* A verb's check: a step makes at most one of the claims. */
bool check_one_claim(const struct step *step, GError **error);

/* Sets `sql`. If an earlier statement has blocked there, waits for that to succeed. */
bool statement_connect(struct statement *statement, GError **error);

/* For SQL that the caller has sent. `expected` is for the message. */
bool statement_await_success(const struct statement *statement, const char *expected,
                             GError **error);

bool statement_run(struct statement *statement, const char *text, GError **error);
