#include "tests/support/suite.h"

#include "harness/verify/model/workload/script.h"

/* Each statement as "line:text", with "+" if a transaction stays open and "@2" in session 2. */
static char *outline(const char *text, GError **error)
{
    g_autoptr(GPtrArray) script = script_parse("w.sql", 1, text, error);
    GString *out = g_string_new(NULL);
    for (guint i = 0; script && i < script->len; i++) {
        const struct script_statement *statement = script->pdata[i];
        g_string_append_printf(out, "%s%u:%s%s%s", i ? "|" : "", statement->line,
                               statement->text ? statement->text : "sync",
                               statement->leaves_open ? "+" : "", statement->session ? "@2" : "");
        if (statement->copy_data)
            g_string_append_printf(out, "<%s>", statement->copy_data);
    }
    return g_string_free(out, !script);
}

static const char *const splits[][2] = {
    { "a; b\n\n;;c", "1:a|1:b|3:c" },
    { "a ';' \"x;\" 'it''s;'; b", "1:a ';' \"x;\" 'it''s;'|1:b" },
    { "a E'\\';'; b '\\'; c", "1:a E'\\';'|1:b '\\'|1:c" },
    { "a $$;$$ $t$ $$; $t$; b $1; c$x$; d", "1:a $$;$$ $t$ $$; $t$|1:b $1|1:c$x$|1:d" },
    { "-- ';\n/* ; /* ; */ ; */ a -- {token};\n b; c", "2:a            \n b|3:c" },
    { "create rule r do (a; b); c", "1:create rule r do (a; b)|1:c" },
    { "f BEGIN ATOMIC a case end; b; END; c", "1:f BEGIN ATOMIC a case end; b; END|1:c" },
    { "BEGIN; savepoint s; rollback to s; Commit; a",
      "1:BEGIN+|1:savepoint s+|1:rollback to s+|1:Commit|1:a" },
    { "begin;\n\\session 2\na;\n\\SYNC\n\\session 1\nprepare transaction 'x'",
      "1:begin+|3:a+@2|4:sync+@2|6:prepare transaction 'x'" },
    { "copy t from STDIN;\na;'\n\\.x\n\\.\nb", "1:copy t from STDIN<a;'\n\\.x\n>|5:b" },
    { "copy t from stdin;\n\\.", "1:copy t from stdin<>" },
    { "\\restrict abc\na;\n\\unrestrict abc\n", "2:a" },
};

TEST_EACH(splits_as_psql_does, splits)
{
    g_autofree char *found = outline(splits[_i][0], NULL);
    ck_assert_str_eq(found, splits[_i][1]);
}

static const char *const mistakes[][2] = {
    { "a;\nb 'open\n;", "w.sql:2: a quoted text starts here" },
    { "\n\n/* /* */", "w.sql:3: a comment starts here" },
    { "a $x$ b $y$", "w.sql:1: a quoted text" },
    { "a;\nbegin; b;\n", "w.sql:2: this transaction is never ended" },
    { "a;\n\\i other.sql", "w.sql:2: \\i other.sql is a command of psql" },
    { "copy t from stdin;\n1\n", "w.sql:1: the rows of this COPY" },
};

TEST_EACH(names_the_line_of_a_mistake, mistakes)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(outline(mistakes[_i][0], &error));
    ck_assert_int_eq(error_status(error), STATUS_BAD_INPUT);
    assert_contains(error->message, mistakes[_i][1]);
}

TEST_ROUNDS(takes_or_refuses_any_text, 4)
{
    static const char *const pieces[] = { "'",   "\"", "$", "$a$",   "e",      "\\",
                                          "\\.", "\n", ";", "--",    "/*",     "*/",
                                          "(",   ")",  " ", "begin", "atomic", "copy from stdin" };
    g_autoptr(GRand) random = seeded_random(_i);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 0, 12); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *exact = g_strdup(text->str);
        g_autoptr(GError) error = NULL;
        g_autofree char *found = outline(exact, &error);
        require(!found != !error, "neither taken nor refused: %s", exact);
    }
}
