#include "harness/verify/model/workload/script.h"

#include "decoder/wire/sql_text.h"

#include <string.h>

struct scanner {
    const char *origin;
    const char *at;
    unsigned line;
    unsigned session;
    unsigned opened_on[SESSION_COUNT]; /* the line of a BEGIN that has not been ended, or 0 */
    GPtrArray *statements;
    bool is_dump;
};

#define reject(scanner, error, ...)                                                                \
    (set_error(error, STATUS_BAD_INPUT, __VA_ARGS__),                                              \
     g_prefix_error(error, "%s:%u: ", (scanner)->origin, (scanner)->line), false)

static void statement_free(struct script_statement *statement)
{
    g_free(statement->text);
    g_free(statement->copy_data);
    g_free(statement);
}

GPtrArray *script_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)statement_free);
}

bool statement_matches(const struct script_statement *statement, const char *pattern)
{
    const GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_ANCHORED;
    return statement->text &&
           g_regex_match_simple(pattern, statement->text, flags | G_REGEX_RAW, 0);
}

bool statement_has_token(const struct script_statement *statement)
{
    return (statement->text && strstr(statement->text, "{token")) ||
           (statement->copy_data && strstr(statement->copy_data, "{token"));
}

static void advance_to(struct scanner *scanner, const char *end)
{
    for (; scanner->at < end; scanner->at++)
        scanner->line += *scanner->at == '\n';
}

static bool skip_lexeme(struct scanner *scanner, GError **error)
{
    const char *end = sql_end_of_lexeme(scanner->at);
    if (!end)
        return reject(scanner, error, "a %s starts here and never ends",
                      *scanner->at == '/' ? "comment" : "quoted text");
    advance_to(scanner, end);
    return true;
}

/* Stops at the semicolon. Comments are blanked, so that a {token} in one counts for nothing. */
static bool scan_text(struct scanner *scanner, GString *text, GError **error)
{
    unsigned parentheses = 0;
    unsigned blocks = 0; /* BEGIN ATOMIC, and CASE inside it */
    bool after_begin = false;
    while (*scanner->at && (*scanner->at != ';' || parentheses || blocks)) {
        const char *at = scanner->at;
        parentheses += (*at == '(') - (*at == ')' && parentheses);
        blocks += (after_begin && sql_is_word(at, "atomic")) || (blocks && sql_is_word(at, "case"));
        blocks -= blocks && sql_is_word(at, "end");
        after_begin = sql_is_blank(at) ? after_begin : sql_is_word(at, "begin");
        if (!skip_lexeme(scanner, error))
            return false;
        for (bool blank = sql_is_blank(at); at < scanner->at; at++)
            g_string_append_c(text, blank && *at != '\n' ? ' ' : *at);
    }
    return true;
}

static bool scan_copy_data(struct scanner *scanner, struct script_statement *statement,
                           GError **error)
{
    const char *start = scanner->at + strcspn(scanner->at, "\n");
    const char *end = start;
    while ((end = strstr(end, "\n\\.")) && !strchr("\n", end[3 + strspn(end + 3, " \t")]))
        end++;
    if (!end)
        return reject(scanner, error, "the rows of this COPY do not end with a line \\.");
    statement->copy_data = g_strndup(start + 1, (size_t)(end - start));
    advance_to(scanner, end + 3);
    return true;
}

static struct script_statement *add_statement(struct scanner *scanner)
{
    struct script_statement *statement = g_new(struct script_statement, 1);
    *statement =
        (struct script_statement){ scanner->origin, scanner->line, .session = scanner->session };
    g_ptr_array_add(scanner->statements, statement);
    return statement;
}

static void follow_transactions(struct scanner *scanner, struct script_statement *statement)
{
    if (statement_matches(statement, "(begin|start\\s+transaction)\\b"))
        scanner->opened_on[scanner->session] = statement->line;
    else if (statement_matches(statement, "(commit|end|abort|rollback|prepare\\s+transaction)\\b"
                                          "(?!.*\\b(to|and\\s+chain)\\b)"))
        scanner->opened_on[scanner->session] = 0;
    statement->leaves_open = scanner->opened_on[0] || scanner->opened_on[1];
}

static bool scan_statement(struct scanner *scanner, GError **error)
{
    struct script_statement *statement = add_statement(scanner);
    GString *text = g_string_new(NULL);
    bool scanned = scan_text(scanner, text, error);
    statement->text = g_strchomp(g_string_free(text, false));
    follow_transactions(scanner, statement);
    return scanned && (!statement_matches(statement, "copy\\b.*\\bfrom\\s+stdin\\b") ||
                       scan_copy_data(scanner, statement, error));
}

static bool scan_command(struct scanner *scanner, GError **error)
{
    size_t size = strcspn(scanner->at, "\n");
    g_autofree char *line = g_strchomp(g_ascii_strdown(scanner->at, (gssize)size));
    if (g_str_equal(line, "\\sync"))
        follow_transactions(scanner, add_statement(scanner));
    else if (g_regex_match_simple("^\\\\session\\s+[12]$", line, G_REGEX_RAW, 0))
        scanner->session = g_str_has_suffix(line, "2");
    else if (scanner->is_dump &&
             g_regex_match_simple("^.(connect|encoding)\\s", line, G_REGEX_RAW, 0))
        add_statement(scanner)->text = g_strndup(scanner->at, size);
    else if (!sql_is_word(line + 1, "restrict") &&
             !sql_is_word(line + 1, "unrestrict")) /* pg_dump's */
        return reject(scanner, error,
                      "%.40s is a command of psql, not SQL; only \\session 1, \\session 2 and "
                      "\\sync work here",
                      line);
    scanner->at += size;
    return true;
}

static bool scan_all(struct scanner *scanner, GError **error)
{
    while (*scanner->at) {
        bool scanned = sql_is_blank(scanner->at) || *scanner->at == ';'
                           ? skip_lexeme(scanner, error)
                       : *scanner->at == '\\' ? scan_command(scanner, error)
                                              : scan_statement(scanner, error);
        if (!scanned)
            return false;
    }
    scanner->line = MAX(scanner->opened_on[0], scanner->opened_on[1]);
    return !scanner->line || reject(scanner, error, "this transaction is never ended");
}

GPtrArray *script_parse(const char *origin, unsigned first_line, const char *text, GError **error)
{
    g_autoptr(GPtrArray) statements = script_new();
    struct scanner scanner = { g_intern_string(origin), text, first_line,
                               .statements = statements };
    return scan_all(&scanner, error) ? g_steal_pointer(&statements) : NULL;
}

GPtrArray *script_parse_dump(const char *origin, const char *text, GError **error)
{
    g_autoptr(GPtrArray) statements = script_new();
    struct scanner scanner = { g_intern_string(origin), text, 1, .statements = statements,
                               .is_dump = true };
    return scan_all(&scanner, error) ? g_steal_pointer(&statements) : NULL;
}
