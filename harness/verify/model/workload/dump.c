#include "harness/verify/model/workload/dump.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define MISSING_ROLE "42704 42501 22023"

/* Written by pg_dump --create. */
static const char about_database[] =
    "(create|alter|drop)\\s+database\\b|alter\\s+role\\b.*\\bin\\s+database\\b"
    "|(comment|security\\s+label|grant|revoke)\\b[^']*\\bon\\s+database\\b";

/* The text has been read as UTF-8, and a subscription names a server that is not ours. */
static const char never_run[] = "\\\\(connect|encoding)|set\\s+client_encoding\\b"
                                "|create\\s+subscription\\b.*\\bconnect\\s*=\\s*false\\b";

/* Written by pg_dump --clean, before it creates anything. */
static const char cleaning[] = "drop\\b|alter\\s+(foreign\\s+)?table\\b.*\\bdrop\\b";

/* The first row that matches gives the SQLSTATEs with which a statement may fail. */
static const char *const excuses[][2] = {
    { "(grant|revoke|alter\\s+default)\\b.*\\bmaintain\\b", MISSING_ROLE " 42601" },
    { "grant\\b|revoke\\b|alter\\s+default\\s+privileges\\b", MISSING_ROLE },
    { "alter\\b.*\\bowner\\s+to\\b|set\\s+session\\s+authorization\\b", MISSING_ROLE },
    { "create\\s+(policy|user\\s+mapping)\\b", MISSING_ROLE },
    { "comment\\s+on\\s+(policy|extension|subscription)\\b", MISSING_ROLE },
    { "set\\s+(transaction_timeout|default_tablespace)\\b", "42704 22023" },
    { "select\\s+\\*\\s+from\\s+pg_catalog.pg_restore_\\w+_stats\\b", "42883" },
};

static const struct {
    const char *start;
    const char *command;
} archives[] = {
    { "PGDMP", "pg_restore --schema-only -f schema.sql %s" },
    { "toc.dat", "pg_restore --schema-only -f schema.sql %s" },
    { "\x1f\x8b", "gzip -dc %s >schema.sql" },
    { "\x28\xb5\x2f\xfd", "zstd -dc %s >schema.sql" },
    { "\x04\x22\x4d\x18", "lz4 -dc %s >schema.sql" },
};

static void explain_unreadable(const char *path, GError **error)
{
    g_autofree char *contents = g_build_filename(path, "toc.dat", NULL);
    FILE *file = fopen(g_file_test(path, G_FILE_TEST_IS_DIR) ? contents : path, "rbe");
    char start[64] = "";
    if (!file)
        return;
    (void)!fread(start, 1, sizeof start - 1, file);
    fclose(file);
    if (strstr(start, "PostgreSQL database dump"))
        error_append(error, "\npg_dump writes a file that will do with --schema-only -E UTF8.");
    for (size_t i = 0; i < G_N_ELEMENTS(archives); i++) {
        if (!g_str_has_prefix(start, archives[i].start))
            continue;
        g_autofree char *quoted = g_shell_quote(path);
        g_autoptr(GString) command = g_string_new(archives[i].command);
        g_string_replace(command, "%s", quoted, 1);
        g_clear_error(error);
        set_error(error, STATUS_BAD_INPUT,
                  "%s: this is an archive, not SQL. Make SQL of it with:\n  %s", path,
                  command->str);
    }
}

/* Sets `*connects` if the dump has a \connect. */
static bool check_one_database(const GPtrArray *script, bool *connects, GError **error)
{
    const char *first = NULL;
    for (guint i = 0; i < script->len; i++) {
        const struct script_statement *statement = script->pdata[i];
        if (!statement_matches(statement, "\\\\connect"))
            continue;
        first = first ? first : statement->text;
        if (!g_str_equal(first, statement->text))
            return bad_input(error,
                             "%s:%u: this is a second database; dump only one, with "
                             "pg_dump --schema-only NAME",
                             statement->origin, statement->line);
    }
    *connects = first != NULL;
    return true;
}

static const char *excuses_of(const struct script_statement *statement, bool has_created)
{
    if (!has_created && statement_matches(statement, cleaning))
        return "42P01 42704 42883 3F000";
    for (size_t i = 0; i < G_N_ELEMENTS(excuses); i++) {
        if (statement_matches(statement, excuses[i][0]))
            return excuses[i][1];
    }
    return NULL;
}

GPtrArray *dump_load(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    if (!text) {
        explain_unreadable(path, error);
        return NULL;
    }
    g_autoptr(GPtrArray) script = script_parse_dump(path, text, error);
    bool connects = false;
    if (!script || !check_one_database(script, &connects, error))
        return NULL;
    bool has_created = false;
    for (guint i = 0; i < script->len;) {
        struct script_statement *statement = script->pdata[i];
        if (statement_matches(statement, never_run) ||
            (connects && statement_matches(statement, about_database))) {
            g_ptr_array_remove_index(script, i);
            continue;
        }
        statement->excuses = excuses_of(statement, has_created);
        has_created |= statement_matches(statement, "create\\b");
        i++;
    }
    return g_steal_pointer(&script);
}
