/* expectation.h: one item of an `expect` list, parsed. */
#pragma once

#include "proxy/rules/patterns/pattern.h"

enum expectation_kind { EXPECT_EVENT, EXPECT_NOTHING, EXPECT_CLOSED, EXPECT_SKIP };

/* Start with zeros, and clear it afterwards. */
struct expectation {
    enum expectation_kind kind;
    struct pattern pattern;
    GPtrArray *filter_texts; /* each of the pattern's filters as it was written */
    uint64_t count;          /* of such events */
    char *code;              /* of a close: a SQLSTATE, "none", or NULL for any */
    char *tag;               /* of a close: the server's CommandComplete, or NULL for any */
};

bool expectation_parse(struct expectation *expectation, const char *text, GError **error);
void expectation_clear(struct expectation *expectation);

typedef struct expectation Expectation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expectation, expectation_clear)
