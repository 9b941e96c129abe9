#include "harness/verify/model/workload/workload.h"

#include "base/suggest.h"
#include "base/text.h"
#include "harness/verify/model/settings/placeholders.h"
#include "harness/verify/model/workload/dump.h"

#define BUILTIN_ORIGIN "the built-in workload"

static GPtrArray *builtin_script(const char *text)
{
    GPtrArray *script = script_parse(BUILTIN_ORIGIN, 1, text ? text : "", NULL);
    g_assert(script);
    return script;
}

static void part_free(struct part *part)
{
    g_free(part->name);
    g_ptr_array_unref(part->before);
    g_ptr_array_unref(part->script);
    g_ptr_array_unref(part->tables);
    g_ptr_array_unref(part->sink_tables);
    g_free(part);
}

void workload_free(struct workload *workload)
{
    if (!workload)
        return;
    GPtrArray *const arrays[] = {
        workload->tables,        workload->sink_tables, workload->parts,
        workload->existing_rows, workload->sentinel,    workload->handover
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_free(workload);
}

static const char *reason_to_leave_out(const struct part_source *source,
                                       const struct settings *settings, bool is_given_server)
{
    static const char *const exact_plugins[] = { "pgoutput", "test_decoding", NULL };
    if (words_include(settings->without, source->name))
        return "--without";
    if ((source->traits & PART_EXACTLY_ONCE) && settings->promise != EXACTLY_ONCE)
        return "only under exactly-once";
    if ((source->traits & PART_NEEDS_OWN_SERVER) && is_given_server)
        return "not on a given server";
    if ((source->traits & PART_NEEDS_EXACT_PLUGIN) &&
        !g_strv_contains(exact_plugins, settings->plugin))
        return "the plugin does not carry these";
    return NULL;
}

static void add_tables(struct workload *workload, const char *tables, const char *sink_tables)
{
    g_ptr_array_extend_and_steal(workload->tables, builtin_script(tables));
    g_ptr_array_extend_and_steal(workload->sink_tables, builtin_script(sink_tables));
}

static void choose_handover(struct workload *workload)
{
    bool only_inserts = workload_find(workload, "update", NULL)->left_out ||
                        workload_find(workload, "delete", NULL)->left_out;
    g_autoptr(GPtrArray) script =
        builtin_script(only_inserts ? builtin_sentinel : builtin_handover);
    workload_set_handover(workload, script);
}

/* Takes over the name and the script. The part has no older rows and no tables of its own. */
static struct part *add_plain_part(struct workload *workload, char *name, GPtrArray *script)
{
    struct part *part = g_new(struct part, 1);
    *part = (struct part){ .name = name,
                           .before = script_new(),
                           .script = script,
                           .tables = script_new(),
                           .sink_tables = script_new() };
    g_ptr_array_add(workload->parts, part);
    return part;
}

static void add_copies(struct workload *workload, const struct part *original)
{
    for (unsigned number = 2; number <= CHAIN_SIZE_MAX; number++) {
        struct part *copy =
            add_plain_part(workload, g_strdup_printf("%s-%u", original->name, number),
                           g_ptr_array_ref(original->script));
        copy->original = original;
        copy->traits = PART_ON_REQUEST;
        copy->left_out = original->left_out;
    }
}

static void add_builtin_parts(struct workload *workload, const struct settings *settings,
                              bool is_given_server)
{
    for (const struct part_source *source = builtin_parts; source->name; source++) {
        struct part *part = g_new(struct part, 1);
        bool has_own = source->traits & PART_ON_REQUEST;
        const char *sink_tables = source->sink_tables ? source->sink_tables : source->tables;
        *part = (struct part){
            .tables = builtin_script(has_own ? source->tables : NULL),
            .sink_tables = builtin_script(has_own ? sink_tables : NULL),
            .advice = source->advice,
            .name = g_strdup(source->name),
            .before = builtin_script(source->before),
            .script = builtin_script(source->script),
            .traits = source->traits,
            .needs = source->needs,
            .left_out = reason_to_leave_out(source, settings, is_given_server),
        };
        g_ptr_array_add(workload->parts, part);
        if (part->traits & PART_TYPICAL)
            add_copies(workload, part);
        if (!part->left_out && !has_own)
            add_tables(workload, source->tables, sink_tables);
    }
    g_ptr_array_extend_and_steal(workload->existing_rows, builtin_script(builtin_existing_rows));
    g_ptr_array_extend_and_steal(workload->sentinel, builtin_script(builtin_sentinel));
    choose_handover(workload);
    workload->sentinel_lasts = true;
}

static bool check_spelling(const GPtrArray *script, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "token");
    for (guint i = 0; i < script->len; i++) {
        const struct script_statement *statement = script->pdata[i];
        unsigned line = 0;
        if (statement->text && !placeholders_check_spelling(statement->text, names, &line, error)) {
            g_prefix_error(error, "%s:%u: ", statement->origin, statement->line + line - 1);
            return false;
        }
    }
    return true;
}

static bool add_users_tables(struct workload *workload, const char *path, GError **error)
{
    GPtrArray *const targets[] = { workload->tables, workload->sink_tables };
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autoptr(GPtrArray) script = dump_load(path, error);
        if (!script || !check_spelling(script, error))
            return false;
        g_ptr_array_extend_and_steal(targets[i], g_steal_pointer(&script));
    }
    return true;
}

static bool add_users_parts(struct workload *workload, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, error);
    g_autoptr(GPtrArray) script = text ? script_parse(path, 1, text, error) : NULL;
    if (!script || !check_spelling(script, error))
        return false;
    g_ptr_array_set_free_func(script, NULL);
    struct part *part = NULL;
    const struct script_statement *previous = NULL;
    bool has_token = false;
    for (guint i = 0; i < script->len; i++) {
        struct script_statement *statement = script->pdata[i];
        if (!previous || (!previous->leaves_open && previous->line != statement->line))
            part =
                add_plain_part(workload, g_strdup_printf("line-%u", statement->line), script_new());
        g_ptr_array_add(part->script, statement);
        has_token |= statement_has_token(statement);
        previous = statement;
    }
    return has_token ||
           bad_input(
               error,
               "%s:1: no statement holds a {token}, so no change could be followed to the "
               "sink; write one into each, as in: insert into orders (note) values ('{token}')",
               path);
}

static bool has_part_left(const struct workload *workload)
{
    for (guint i = 0; i < workload->parts->len; i++) {
        const struct part *part = workload->parts->pdata[i];
        if (part_is_used(part) && !(part->traits & PART_LIVE))
            return true;
    }
    return false;
}

struct workload *workload_new(const struct settings *settings, bool is_given_server, GError **error)
{
    g_autoptr(Workload) workload = g_new(struct workload, 1);
    *workload = (struct workload){
        .is_builtin = !settings->workload,
        .tables = script_new(),
        .sink_tables = script_new(),
        .parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free),
        .existing_rows = script_new(),
        .sentinel = script_new(),
        .handover = script_new(),
    };
    if (!settings->schema)
        add_tables(workload, builtin_tables, builtin_tables);
    else if (!add_users_tables(workload, settings->schema, error))
        return NULL;
    if (workload->is_builtin)
        add_builtin_parts(workload, settings, is_given_server);
    else if (!add_users_parts(workload, settings->workload, error))
        return NULL;
    if (has_part_left(workload))
        return g_steal_pointer(&workload);
    settings_set_error(settings, "without", error, "no part is left");
    return NULL;
}

void part_leave_out(struct part *part, const char *reason)
{
    part->left_out = part->left_out ? part->left_out : reason;
}

bool workload_leave_out(struct workload *workload, const char *word, const char *reason)
{
    g_assert(workload->is_builtin);
    for (guint i = 0; i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        if (words_include((const char *[]){ word, NULL }, part->name))
            part_leave_out(part, reason);
    }
    choose_handover(workload);
    return has_part_left(workload);
}

void workload_set_sentinel(struct workload *workload, const GPtrArray *script, bool lasts)
{
    g_ptr_array_unref(workload->sentinel);
    workload->sentinel = g_ptr_array_ref((GPtrArray *)script);
    workload->sentinel_lasts = lasts;
}

void workload_set_handover(struct workload *workload, const GPtrArray *script)
{
    g_ptr_array_unref(workload->handover);
    workload->handover = g_ptr_array_ref((GPtrArray *)script);
}

struct part *workload_find(const struct workload *workload, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < workload->parts->len; i++) {
        struct part *part = workload->parts->pdata[i];
        if (g_ascii_strcasecmp(part->name, name) == 0)
            return part;
        g_ptr_array_add(names, part->name);
    }
    g_autofree char *message = unknown_word_message("part", name, names);
    set_error(error, STATUS_BAD_INPUT, "%s", message);
    return NULL;
}
