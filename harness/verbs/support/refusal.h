/* refusal.h: the claim `fails: SQLSTATE [REGEX]`, that the server refuses something. */
#pragma once

#include "harness/verbs/verb.h"

bool check_refusal(const char *text, GError **error);

#define FAILS_KEY                                                                                  \
    {                                                                                              \
        "fails", SHAPE_TEXT, check_refusal,                                                        \
            .about =                                                                               \
                "The SQLSTATE of the error, then optionally a regular expression for its text."    \
    }

/* `actual` is the error of a statement or of a connection attempt, with its SQLSTATE. */
bool refusal_matches(const char *claim, const char *actual);

char *describe_refusal(const char *claim);
