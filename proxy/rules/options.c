#include "proxy/rules/options.h"

#include "base/units.h"
#include "proxy/rules/action.h"

enum { COPIES_MAX = 1000, COUNT_MAX = G_MAXINT32 };

/* Each reader stores into a member of the rule, and returns NULL or what it expected. */
static const char *read_count(const char *text, void *member)
{
    return parse_count(text, member) && *(uint64_t *)member <= COUNT_MAX
               ? NULL
               : "a whole number up to 2147483647";
}

static const char *read_ordinal(const char *text, void *member)
{
    return !read_count(text, member) && *(uint64_t *)member > 0
               ? NULL
               : "a whole number from 1 to 2147483647";
}

static const char *read_copies(const char *text, void *member)
{
    return !read_ordinal(text, member) && *(uint64_t *)member <= COPIES_MAX
               ? NULL
               : "a whole number from 1 to 1000";
}

static const char *read_chance(const char *text, void *member)
{
    return parse_chance(text, member) ? NULL : CHANCE_EXPECTED;
}

static const char *read_duration(const char *text, void *member)
{
    return parse_duration(text, member) ? NULL : DURATION_EXPECTED;
}

static const char *read_size(const char *text, void *member)
{
    return parse_size(text, member) && *(uint64_t *)member > 0 ? NULL : SIZE_EXPECTED;
}

static const char *read_rate(const char *text, void *member)
{
    g_autofree char *size = g_strndup(text, strlen(text) - (g_str_has_suffix(text, "/s") ? 2 : 0));
    return read_size(size, member);
}

static const char *read_side(const char *text, void *member)
{
    bool *spares = member;
    spares[SIDE_SERVER] = g_ascii_strcasecmp(text, "client") == 0;
    spares[SIDE_CLIENT] = g_ascii_strcasecmp(text, "server") == 0;
    bool known =
        spares[SIDE_SERVER] || spares[SIDE_CLIENT] || g_ascii_strcasecmp(text, "both") == 0;
    return known ? NULL : "client, server or both";
}

static const char *read_text(const char *text, void *member)
{
    g_free(*(char **)member);
    *(char **)member = g_strdup(text);
    return NULL;
}

static const char *read_sqlstate(const char *text, void *member)
{
    g_autofree char *code = g_ascii_strup(text, -1);
    return is_sqlstate(code) ? read_text(code, member) : SQLSTATE_EXPECTED;
}

struct rule_option {
    const char *name;
    enum { SETTING, COUNTER } kind; /* every action takes the counters */
    const char *(*read)(const char *text, void *member);
    size_t offset;
    const char *default_text;
};

#define AT(member) offsetof(struct rule, member)

static const struct rule_option options[] = {
    { "for", SETTING, read_duration, AT(for_us), NULL },
    { "jitter", SETTING, read_duration, AT(jitter_us), NULL },
    { "copies", SETTING, read_copies, AT(copies), "1" },
    { "bytes", SETTING, read_size, AT(bytes), "1" },
    { "size", SETTING, read_size, AT(size), "1" },
    { "gap", SETTING, read_duration, AT(gap_us), "250us" },
    { "rate", SETTING, read_rate, AT(rate), NULL },
    { "side", SETTING, read_side, AT(spares), NULL },
    { "code", SETTING, read_sqlstate, AT(code), "57P01" },
    { "message", SETTING, read_text, AT(message), "terminating connection due to a walfault rule" },
    { "nth", COUNTER, read_ordinal, AT(nth), NULL },
    { "skip", COUNTER, read_count, AT(skip), NULL },
    { "every", COUNTER, read_ordinal, AT(every), NULL },
    { "times", COUNTER, read_ordinal, AT(times), NULL },
    { "chance", COUNTER, read_chance, AT(chance), "1" },
};

const struct rule_option *rule_option_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (g_ascii_strcasecmp(options[i].name, name) == 0)
            return &options[i];
    }
    return NULL;
}

bool rule_option_suits(const struct rule_option *option, enum action action)
{
    return option->kind == COUNTER || g_strv_contains(actions[action]->settings, option->name);
}

GPtrArray *rule_option_names(enum action action)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (rule_option_suits(&options[i], action))
            g_ptr_array_add(names, (char *)options[i].name);
    }
    return names;
}

bool rule_option_parse(const struct rule_option *option, struct rule *rule,
                       const struct words *words, const struct word *word, GError **error)
{
    if (!word->value)
        return words_reject_bare(words, word, error);
    const char *expected = option->read(word->value, (char *)rule + option->offset);
    return !expected || words_reject_value(words, word, error, expected);
}

void rule_options_set_defaults(struct rule *rule)
{
    rule->for_us = UNTIL_REMOVED;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (options[i].default_text)
            options[i].read(options[i].default_text, (char *)rule + options[i].offset);
    }
}
