#include "harness/verify/model/settings/settings.h"

#include "base/clock.h"
#include "base/suggest.h"
#include "base/units.h"

static void given_free(struct given *given)
{
    g_strfreev(given->texts);
    g_free(given->origin);
    g_free(given);
}

struct settings *settings_new(void)
{
    struct settings *settings = g_new0(struct settings, 1);
    settings->given =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)given_free);
    return settings;
}

void settings_free(struct settings *settings)
{
    if (settings)
        g_hash_table_unref(settings->given);
    g_free(settings);
}

const struct verify_option *option_find(const char *name)
{
    for (const struct verify_option *option = verify_options; option->name; option++) {
        if (g_ascii_strcasecmp(option->name, name) == 0)
            return option;
    }
    return NULL;
}

static char **split_words(const char *const *texts)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (; *texts; texts++) {
        g_autofree char *lower = g_ascii_strdown(*texts, -1);
        g_auto(GStrv) pieces = g_strsplit_set(lower, ", ", 0);
        for (char **piece = pieces; *piece; piece++) {
            if (**piece)
                g_strv_builder_add(words, *piece);
        }
    }
    return g_strv_builder_end(words);
}

void settings_give(struct settings *settings, const struct verify_option *option,
                   const char *const *texts, const char *origin)
{
    struct given *given = g_new(struct given, 1);
    *given = (struct given){
        option->type == OPTION_WORDS ? split_words(texts) : g_strdupv((char **)texts),
        g_strdup(origin),
    };
    g_hash_table_replace(settings->given, (char *)option->name, given);
}

void settings_forget(struct settings *settings, const char *name)
{
    g_hash_table_remove(settings->given, name);
}

const struct given *settings_given(const struct settings *settings, const char *name)
{
    return g_hash_table_lookup(settings->given, name);
}

bool settings_locate(const struct settings *settings, const char *name, GError **error)
{
    const struct given *given = settings_given(settings, name);
    g_prefix_error(error, "%s%s: ", given ? "" : "--", given ? given->origin : name);
    return false;
}

void settings_set_error(const struct settings *settings, const char *name, GError **error,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    set_error(error, STATUS_BAD_INPUT, "%s", message);
    settings_locate(settings, name, error);
}

static bool expect(bool is_met, const char *expected, const char *text, GError **error)
{
    return is_met || bad_input(error, "expected %s, not \"%s\"", expected, text);
}

static bool store_text(void *member, enum option_type type, const char *text, GError **error)
{
    switch (type) {
    case OPTION_FLAG:
        return expect(parse_boolean(text, member), BOOLEAN_EXPECTED, text, error);
    case OPTION_LIMIT:
        *(int64_t *)member = NEVER;
        return g_ascii_strcasecmp(text, "none") == 0 ||
               store_text(member, OPTION_DURATION, text, error);
    case OPTION_DURATION:
        return expect(parse_duration(text, member), DURATION_EXPECTED, text, error);
    case OPTION_COUNT:
        return expect(parse_count(text, member), "a whole number", text, error);
    default:
        *(const char **)member = text;
        return expect(*text, "some text", text, error);
    }
}

static bool store(struct settings *settings, const struct verify_option *option, GError **error)
{
    static const char *const none[] = { NULL };
    const struct given *given = settings_given(settings, option->name);
    const char *const *texts = given ? (const char *const *)given->texts : none;
    for (const char *const *text = texts; *text && option->check; text++) {
        if (!option->check(*text, error))
            return false;
    }
    void *member = (char *)settings + option->offset;
    if (option->type >= OPTION_WORDS) {
        *(const char *const **)member = texts;
        return true;
    }
    const char *text = texts[0] ? texts[0] : option->fallback;
    return !text || store_text(member, option->type, text, error);
}

static bool check_together(const struct settings *settings, GError **error)
{
    if (settings->schema && !settings->workload)
        return settings_reject(settings, "schema", error,
                               "a schema needs a --workload that writes to its tables");
    return g_file_test(settings->directory, G_FILE_TEST_IS_DIR) ||
           settings_reject(settings, "directory", error, "%s is not a folder", settings->directory);
}

bool settings_finish(struct settings *settings, GError **error)
{
    for (const struct verify_option *option = verify_options; option->name; option++) {
        if (!store(settings, option, error))
            return settings_locate(settings, option->name, error);
    }
    for (enum promise promise = AT_LEAST_ONCE; promise <= AT_MOST_ONCE; promise++) {
        if (g_ascii_strcasecmp(settings->promise_name, promise_names[promise]) == 0)
            settings->promise = promise;
    }
    if (!shard_parse(settings->shard_text, &settings->shard, error))
        return settings_locate(settings, "shard", error);
    settings->holds_rows = g_ascii_strcasecmp(settings->sink_holds, "rows") == 0;
    settings->own_slot |= settings->no_copy;
    settings->copies_rows = settings->own_slot && !settings->no_copy;
    bool listens_everywhere =
        g_str_equal(settings->listen, "0.0.0.0") || g_str_equal(settings->listen, "::");
    if (!settings->advertise)
        settings->advertise = listens_everywhere ? "127.0.0.1" : settings->listen;
    return check_together(settings, error);
}

bool settings_fail_on(const struct settings *settings, enum problem problem)
{
    bool is_strict = false;
    for (const char *const *word = settings->strict; *word && !is_strict; word++)
        parse_boolean(*word, &is_strict);
    return !is_advice(problem) || is_strict ||
           words_include(settings->strict, problems[problem].name);
}

bool words_include(const char *const *words, const char *name)
{
    for (; *words; words++) {
        size_t size = strlen(*words);
        if (strncmp(*words, name, size) == 0 && (name[size] == '\0' || name[size] == '-'))
            return true;
    }
    return false;
}

bool settings_check_words(const struct settings *settings, const char *option, const char *noun,
                          const GPtrArray *names, GError **error)
{
    const struct given *given = settings_given(settings, option);
    for (guint i = 0; given && given->texts[i]; i++) {
        bool is_known = false;
        for (guint j = 0; j < names->len; j++)
            is_known |= words_include((const char *[]){ given->texts[i], NULL }, names->pdata[j]);
        if (!is_known) {
            g_autofree char *message = unknown_word_message(noun, given->texts[i], names);
            return settings_reject(settings, option, error, "%s", message);
        }
    }
    return true;
}
