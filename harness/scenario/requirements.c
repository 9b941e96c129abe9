#include "harness/scenario/requirements.h"

#include "harness/servers/plugins.h"

#include <stdlib.h>

/* The longer signs come first, and the last row always matches. */
static const struct relation_sign {
    const char *text;
    bool less, equal, greater;
} signs[] = {
    { "<=", true, true, false },  { ">=", false, true, true }, { "!=", true, false, true },
    { "==", false, true, false }, { "<", true, false, false }, { ">", false, false, true },
    { "=", false, true, false },  { "", false, true, false },
};

/* Returns false if the conditions are malformed. */
static bool test_version(const char *text, int major, bool *holds)
{
    *holds = true;
    do {
        const struct relation_sign *sign = signs;
        while (strncmp(text, sign->text, strlen(sign->text)) != 0)
            sign++;
        text += strlen(sign->text);
        text += strspn(text, " ");
        if (!g_ascii_isdigit(*text))
            return false;
        char *end = NULL;
        long bound = strtol(text, &end, 10);
        *holds &= major < bound ? sign->less : major > bound ? sign->greater : sign->equal;
        text = end + strspn(end, ", ");
    } while (*text);
    return true;
}

bool versions_include(const char *conditions, int major)
{
    bool holds = true;
    if (conditions)
        test_version(conditions, major, &holds);
    return holds;
}

bool check_versions(const char *text, GError **error)
{
    if (!test_version(text, 0, &(bool){ false }))
        return bad_input(
            error, "expected major versions such as \">=15\" or \">=15, <18\", not \"%s\"", text);
    /* A step under "14, 15" would be left out for ever, and its scenario would pass. */
    for (int major = 0; major < 1000; major++) {
        if (versions_include(text, major))
            return true;
    }
    return bad_input(error, "no version meets all of \"%s\"; write a range as \">=14, <=15\"",
                     text);
}

const struct key requirement_keys[] = {
    { "postgres", SHAPE_TEXT, check_versions, .about = "Major versions, such as \">=15, <18\"." },
    { "plugins", SHAPE_TEXTS, .about = "Output plugins that the publisher has to have." },
    { "settings", SHAPE_TEXTS, .about = "Settings that the publisher has to know." },
    { "programs", SHAPE_TEXTS, .about = "Programs that exec and consumer have to find." },
    { "own_server", SHAPE_TEXT, check_boolean,
      .about = "The scenario reaches beyond its database, so given servers will not do." },
    { 0 },
};

static bool knows_setting(struct stage *stage, const char *name)
{
    return server_affirms(stage->publisher, "select current_setting($1, true) is not null",
                          (const char *[]){ name, NULL }, NULL);
}

static bool has_program(struct stage *stage, const char *name)
{
    g_autofree char *path = program_find(stage, name);
    return path != NULL;
}

static bool can_use_plugin(struct stage *stage, const char *name)
{
    /* A slot may be made on any server, but only the publisher has to have the plugin. */
    for (guint i = 0; i < stage->servers->len; i++) {
        struct server *server = stage->servers->pdata[i];
        if (server != stage->publisher)
            server_allow_plugin(server, name);
    }
    return server_allow_plugin(stage->publisher, name);
}

bool requirements_meet(const struct node *requirements, struct stage *stage, GError **error)
{
    static const struct {
        const char *key;
        const char *noun;
        const char *lack;
        bool (*is_met)(struct stage *stage, const char *name);
    } needs[] = {
        { "programs", "program", "is not installed", has_program },
        { "settings", "setting", "this release does not have", knows_setting },
        { "plugins", "output plugin", "the publisher cannot use", can_use_plugin },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        const struct node *names = node_get(requirements, needs[i].key);
        for (guint j = 0; j < node_count(names); j++) {
            const char *name = node_item(names, j)->text;
            if (!needs[i].is_met(stage, name))
                return set_skip(error, "needs the %s %s, which %s", needs[i].noun, name,
                                needs[i].lack);
        }
    }
    return true;
}
