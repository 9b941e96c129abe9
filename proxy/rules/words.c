#include "proxy/rules/words.h"

#include "base/suggest.h"

#include <string.h>

enum { LINE_SIZE_MAX = 64 << 10 };

static bool is_quote(char c)
{
    return c == '\'' || c == '"';
}

/* Besides ASCII's, there is the no-break space that text copied from a web page brings along. */
static size_t space_size(const char *at)
{
    return g_ascii_isspace(*at) ? 1 : g_str_has_prefix(at, "\xC2\xA0") ? 2 : 0;
}

static const char *skip_space(const char *at)
{
    while (space_size(at))
        at += space_size(at);
    return at;
}

static bool ends_word(const char *at)
{
    return *at == '\0' || space_size(at);
}

/* Reads from an opening quote to just past its partner. Returns NULL if it has none. */
static const char *scan_quoted(const char *at, GString *text)
{
    char quote = *at++;
    for (; *at; at++) {
        if (*at == quote && *++at != quote)
            return at;
        g_string_append_c(text, *at);
    }
    return NULL;
}

static const char *scan_key(const char *at, GString *key)
{
    while (at && !ends_word(at) && *at != '=') {
        if (is_quote(*at) && key->len && at[-1] == '.')
            at = scan_quoted(at, key);
        else
            g_string_append_c(key, *at++);
    }
    return at;
}

static const char *scan_value(const char *at, struct word *word)
{
    GString *value = g_string_new(NULL);
    word->quoted = is_quote(*at);
    if (word->quoted)
        at = scan_quoted(at, value);
    while (!word->quoted && !ends_word(at))
        g_string_append_c(value, *at++);
    word->value = g_string_free(value, false);
    return at;
}

/* What a word processor or a chat program turns a quote into. */
static bool starts_with_typographic_quote(const char *text)
{
    gunichar first = g_utf8_get_char_validated(text, -1);
    return first >= 0x2018 && first <= 0x201F;
}

/* Adds the word at `*at` to the list, and moves past it. */
static bool scan_word(struct words *words, const char **at, GError **error)
{
    struct word word = { .start = (size_t)(*at - words->line) };
    GString *key = g_string_new(NULL);
    const char *end = scan_key(*at, key);
    word.key = g_string_free(key, false);
    if (end && *end == '=')
        end = scan_value(end + 1, &word);
    word.end = end ? (size_t)(end - words->line) : strlen(words->line);
    g_array_append_val(words->list, word);
    if (!end)
        return words_reject(words, &word, error, "a quote is not closed");
    if (!ends_word(end))
        return words_reject(words, &word, error,
                            "text follows a closing quote; double a quote to keep it");
    if (word.value && !word.quoted && starts_with_typographic_quote(word.value))
        return words_reject(words, &word, error, "this is a typographic quote; use ' or \"");
    *at = end;
    return true;
}

static void clear_word(void *data)
{
    struct word *word = data;
    g_free(word->key);
    g_free(word->value);
}

struct words *words_split(const char *line, GError **error)
{
    if (strlen(line) > LINE_SIZE_MAX) {
        set_error(error, STATUS_BAD_INPUT, "the line is over the limit of %d kB",
                  LINE_SIZE_MAX >> 10);
        return NULL;
    }
    g_autoptr(Words) words = g_new0(struct words, 1);
    words->line = g_strdup(skip_space(line));
    words->list = g_array_new(false, false, sizeof(struct word));
    g_array_set_clear_func(words->list, clear_word);

    const char *end = words->line;
    for (const char *at = end; *at && *at != '#'; at = skip_space(end)) {
        if (!scan_word(words, &at, error))
            return NULL;
        end = at;
    }
    words->line[end - words->line] = '\0';
    return g_steal_pointer(&words);
}

void words_free(struct words *words)
{
    if (!words)
        return;
    g_free(words->line);
    g_array_unref(words->list);
    g_free(words);
}

const struct word *words_peek(const struct words *words)
{
    return words->next < words->list->len ? &g_array_index(words->list, struct word, words->next)
                                          : NULL;
}

const struct word *words_take(struct words *words)
{
    const struct word *word = words_peek(words);
    words->next += word != NULL;
    return word;
}

bool word_is(const struct word *word, const char *keyword)
{
    return word && !word->value && g_ascii_strcasecmp(word->key, keyword) == 0;
}

/* Appends one `mark` for each character of the line from `start` to `end`. */
static void underline(GString *out, const char *line, size_t start, size_t end, char mark)
{
    for (size_t i = start; i < end; i++) {
        if (line[i] == '\t')
            g_string_append_c(out, '\t');
        else if ((line[i] & 0xC0) != 0x80)
            g_string_append_c(out, mark);
    }
}

void words_set_error(const struct words *words, const struct word *word, GError **error,
                     const char *format, ...)
{
    g_autoptr(GString) message = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);

    g_autofree char *line = g_strdelimit(g_strdup(words->line), "\r\n", ' ');
    g_string_append_printf(message, "\n  %s\n  ", line);
    underline(message, line, 0, word ? word->start : strlen(line), ' ');
    if (word)
        underline(message, line, word->start, word->end, '^');
    else
        g_string_append(message, *line ? " ^" : "^");
    set_error(error, STATUS_BAD_INPUT, "%s", message->str);
}

void words_set_unknown(const struct words *words, const struct word *word, GError **error,
                       const char *kind, const GPtrArray *valid)
{
    g_autofree char *message = unknown_word_message(kind, word->key, valid);
    words_set_error(words, word, error, "%s", message);
}
