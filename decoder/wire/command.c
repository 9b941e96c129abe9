#include "decoder/wire/command.h"

#include "decoder/events/scalars.h"
#include "decoder/wire/sql_text.h"

enum { NAME_SIZE_MAX = 63 };

/* Each take_* either consumes one token and the space after it, or consumes nothing. */
struct scanner {
    const char *at;
};

static const char *after_lexeme(const char *at)
{
    const char *end = *at ? sql_end_of_lexeme(at) : NULL;
    return end ? end : at + strlen(at);
}

/* Replication commands have no comments, but the server refuses those that do. */
static void advance(struct scanner *scanner, const char *to)
{
    while (sql_is_blank(to))
        to = after_lexeme(to);
    scanner->at = to;
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (g_ascii_isalnum(text[size]) || text[size] == '_' || text[size] == '$' ||
           (text[size] & 0x80))
        size++;
    return size;
}

static bool take_word(struct scanner *scanner, const char *word,
                      int (*compare)(const char *, const char *, size_t))
{
    size_t size = strlen(word);
    if (word_size(scanner->at) != size || compare(scanner->at, word, size) != 0)
        return false;
    advance(scanner, scanner->at + size);
    return true;
}

/* Unlike SQL's, replication keywords are upper case only. */
static bool take_keyword(struct scanner *scanner, const char *keyword)
{
    return take_word(scanner, keyword, strncmp);
}

static bool take_sql_keyword(struct scanner *scanner, const char *keyword)
{
    return take_word(scanner, keyword, g_ascii_strncasecmp);
}

static bool take_char(struct scanner *scanner, char wanted)
{
    if (*scanner->at != wanted)
        return false;
    advance(scanner, scanner->at + 1);
    return true;
}

static char *take_quoted(struct scanner *scanner, char quote)
{
    if (*scanner->at != quote)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = scanner->at + 1; *at; at++) {
        if (*at == quote && *++at != quote) {
            advance(scanner, at);
            return g_string_free(g_steal_pointer(&text), false);
        }
        g_string_append_c(text, *at);
    }
    return NULL;
}

static char *take_name(struct scanner *scanner)
{
    size_t size = word_size(scanner->at);
    if (size == 0 || g_ascii_isdigit(*scanner->at))
        return take_quoted(scanner, '"');
    char *name = g_ascii_strdown(scanner->at, (gssize)size);
    advance(scanner, scanner->at + size);
    return name;
}

/* The server reads each half with sscanf, which keeps the low 32 bits of a longer number. */
static bool take_lsn(struct scanner *scanner, uint64_t *lsn)
{
    static const char digits[] = "0123456789ABCDEFabcdef";
    const char *slash = scanner->at + strspn(scanner->at, digits);
    if (slash == scanner->at || *slash != '/' || !g_ascii_isxdigit(slash[1]))
        return false;
    *lsn = g_ascii_strtoull(scanner->at, NULL, 16) << 32 |
           (uint32_t)g_ascii_strtoull(slash + 1, NULL, 16);
    advance(scanner, slash + 1 + strspn(slash + 1, digits));
    return true;
}

static bool take_slot(struct scanner *scanner, struct command *command)
{
    command->slot = take_name(scanner);
    if (command->slot && strlen(command->slot) > NAME_SIZE_MAX)
        command->slot[NAME_SIZE_MAX] = '\0';
    return command->slot != NULL;
}

static bool take_options(struct scanner *scanner, struct command *command)
{
    if (!take_char(scanner, '('))
        return true;
    do {
        struct command_option option = { take_name(scanner), NULL };
        if (!option.name)
            return false;
        option.value = take_quoted(scanner, '\'');
        g_array_append_val(command->options, option);
    } while (take_char(scanner, ','));
    return take_char(scanner, ')');
}

static enum command_kind parse_start(struct scanner *scanner, struct command *command)
{
    if (take_keyword(scanner, "SLOT") && !take_slot(scanner, command))
        return COMMAND_SQL;
    if (!take_keyword(scanner, "LOGICAL")) {
        take_keyword(scanner, "PHYSICAL");
        return take_lsn(scanner, &command->start) ? COMMAND_START_PHYSICAL : COMMAND_SQL;
    }
    if (!command->slot || !take_lsn(scanner, &command->start) || !take_options(scanner, command))
        return COMMAND_SQL;
    take_char(scanner, ';');
    return *scanner->at ? COMMAND_SQL : COMMAND_START_LOGICAL;
}

static enum command_kind parse_create(struct scanner *scanner, struct command *command)
{
    if (!take_slot(scanner, command))
        return COMMAND_SQL;
    take_keyword(scanner, "TEMPORARY");
    if (take_keyword(scanner, "LOGICAL"))
        command->plugin = take_name(scanner);
    return command->plugin || take_keyword(scanner, "PHYSICAL") ? COMMAND_CREATE_SLOT : COMMAND_SQL;
}

static enum command_kind parse_drop(struct scanner *scanner, struct command *command)
{
    return take_slot(scanner, command) ? COMMAND_DROP_SLOT : COMMAND_SQL;
}

/* Passes over the statement up to a keyword outside any new parentheses, and takes that. */
static bool seek_keyword(struct scanner *scanner, const char *keyword)
{
    for (int depth = 0; *scanner->at && *scanner->at != ';';) {
        if (depth <= 0 && keyword && take_sql_keyword(scanner, keyword))
            return true;
        depth += (*scanner->at == '(') - (*scanner->at == ')');
        advance(scanner, after_lexeme(scanner->at));
    }
    return false;
}

/* A table with a row filter is copied as COPY (SELECT columns FROM [ONLY] table WHERE ...). */
static void take_copied_table(struct scanner *scanner, struct command *command)
{
    take_sql_keyword(scanner, "BINARY");
    if (take_char(scanner, '(') && seek_keyword(scanner, "FROM"))
        take_sql_keyword(scanner, "ONLY");
    do {
        g_free(command->schema);
        command->schema = command->table;
        command->table = take_name(scanner);
    } while (take_char(scanner, '.'));
}

/* Finds the first statement that copies to the client. */
static enum command_kind parse_sql(struct scanner *scanner, struct command *command)
{
    do {
        bool is_copy = take_sql_keyword(scanner, "COPY");
        struct scanner source = *scanner;
        bool copies_out =
            is_copy && seek_keyword(scanner, "TO") &&
            (take_sql_keyword(scanner, "STDOUT") || take_sql_keyword(scanner, "STDIN"));
        seek_keyword(scanner, NULL);
        if (copies_out) {
            take_copied_table(&source, command);
            command->rest = g_strdup(scanner->at);
            return COMMAND_COPY;
        }
    } while (take_char(scanner, ';'));
    return COMMAND_SQL;
}

static enum command_kind parse_kind(struct scanner *scanner, struct command *command)
{
    static const struct {
        const char *keyword;
        enum command_kind (*parse)(struct scanner *, struct command *);
    } commands[] = {
        { "START_REPLICATION", parse_start },
        { "CREATE_REPLICATION_SLOT", parse_create },
        { "DROP_REPLICATION_SLOT", parse_drop },
        { "ALTER_REPLICATION_SLOT", NULL },
        { "READ_REPLICATION_SLOT", NULL },
        { "IDENTIFY_SYSTEM", NULL },
        { "TIMELINE_HISTORY", NULL },
        { "BASE_BACKUP", NULL },
        { "UPLOAD_MANIFEST", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (take_keyword(scanner, commands[i].keyword))
            return commands[i].parse ? commands[i].parse(scanner, command) : COMMAND_OTHER;
    }
    return parse_sql(scanner, command);
}

static void clear_option(void *data)
{
    struct command_option *option = data;
    g_free(option->name);
    g_free(option->value);
}

struct command *command_new(enum command_kind kind)
{
    struct command *command = g_new0(struct command, 1);
    command->kind = kind;
    command->options = g_array_new(false, false, sizeof(struct command_option));
    g_array_set_clear_func(command->options, clear_option);
    return command;
}

struct command *command_parse(struct span text)
{
    g_autofree char *copy = span_dup(text);
    struct scanner scanner = { 0 };
    advance(&scanner, copy ? copy : "");
    struct command *command = command_new(COMMAND_SQL);
    command->kind = parse_kind(&scanner, command);
    if (command->kind != COMMAND_SQL)
        return command;
    command_free(command);
    return command_new(COMMAND_SQL);
}

void command_free(struct command *command)
{
    if (!command)
        return;
    g_free(command->slot);
    g_free(command->plugin);
    g_free(command->schema);
    g_free(command->table);
    g_free(command->rest);
    g_array_unref(command->options);
    g_free(command);
}

void command_add_option(struct command *command, const char *name, const char *value)
{
    struct command_option option = { g_strdup(name), g_strdup(value) };
    g_array_append_val(command->options, option);
}

const struct command_option *command_find_option(const struct command *command, const char *name)
{
    for (guint i = 0; i < command->options->len; i++) {
        const struct command_option *option =
            &g_array_index(command->options, struct command_option, i);
        if (strcmp(option->name, name) == 0)
            return option;
    }
    return NULL;
}

void append_quoted(GString *out, const char *text, char quote)
{
    g_string_append_c(out, quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, quote);
}

bool command_option_is_on(const struct command *command, const char *name)
{
    static const char *const off[] = { "off", "false", "f", "no", "n", "0", NULL };
    const struct command_option *option = command_find_option(command, name);
    g_autofree char *value = option && option->value ? g_ascii_strdown(option->value, -1) : NULL;
    return option && !(value && g_strv_contains(off, value));
}

char *command_format_start(const struct command *command)
{
    GString *out = g_string_new("START_REPLICATION SLOT ");
    append_quoted(out, command->slot, '"');
    g_string_append_printf(out, " LOGICAL %s", lsn_text(command->start).text);
    for (guint i = 0; i < command->options->len; i++) {
        const struct command_option *option =
            &g_array_index(command->options, struct command_option, i);
        g_string_append(out, i == 0 ? " (" : ", ");
        append_quoted(out, option->name, '"');
        if (option->value) {
            g_string_append_c(out, ' ');
            append_quoted(out, option->value, '\'');
        }
    }
    if (command->options->len)
        g_string_append_c(out, ')');
    return g_string_free(out, false);
}
