#include "harness/suite.h"

#include "base/linux.h"
#include "base/text.h"
#include "harness/system/files.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool is_scenario_file(const char *name)
{
    return fnmatch("[!.]*.yaml", name, FNM_CASEFOLD) == 0 ||
           fnmatch("[!.]*.yml", name, FNM_CASEFOLD) == 0;
}

/* Hidden entries are passed over, and so are links to folders, which could form a loop. */
static bool collect_files(const char *folder, GPtrArray *files, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) entries = list_directory(folder, &cause);
    if (!entries)
        return bad_input(error, "%s", cause->message);
    for (guint i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (is_scenario_file(name))
                g_ptr_array_add(files, g_strdup(path));
        } else if (*name != '.' && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
                   !collect_files(path, files, error)) {
            return false;
        }
    }
    return true;
}

static bool collect_path(const char *path, GPtrArray *files, GError **error)
{
    guint count_before = files->len;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        g_ptr_array_add(files, g_strdup(path));
    else if (!collect_files(path, files, error))
        return false;
    return files->len > count_before || bad_input(error, "%s holds no .yaml files", path);
}

/* A glob can name the scenario, its file without the matrix values, or the end of its path. */
static bool is_selected(const struct scenario *scenario, char **globs)
{
    g_autofree char *stem = g_strndup(scenario->name, strcspn(scenario->name, "["));
    g_autofree char *folder = g_path_get_dirname(scenario->root->path);
    g_autofree char *path = g_strconcat("/", scenario->root->path, NULL);
    g_autofree char *themed = g_strconcat("/", folder, "/", stem, NULL);
    for (char **glob = globs; glob && *glob; glob++) {
        g_autofree char *ending = g_strconcat("*/", *glob, NULL);
        if (g_pattern_match_simple(*glob, scenario->name) || g_pattern_match_simple(*glob, stem))
            return true;
        if (strpbrk(*glob, "/.") &&
            (g_pattern_match_simple(ending, path) || g_pattern_match_simple(ending, themed)))
            return true;
    }
    return !globs;
}

static bool load_files(const GPtrArray *files, GPtrArray *scenarios, GError **error)
{
    g_autoptr(GString) problems = g_string_new(NULL);
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GError) problem = NULL;
        if (!scenario_load(files->pdata[i], scenarios, &problem))
            g_string_append_printf(problems, "%s%s", problems->len ? "\n" : "", problem->message);
    }
    return problems->len == 0 || bad_input(error, "%s", problems->str);
}

/* Returns the last `depth` folders of the path joined by dots, or NULL if it names none. */
static char *last_folders(const char *path, unsigned depth)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    GString *joined = g_string_new(NULL);
    for (guint i = g_strv_length(parts) - 1; i-- > 0 && depth > 0;) {
        if (!*parts[i] || *parts[i] == '.')
            continue;
        g_string_prepend(g_string_prepend(joined, joined->len ? "." : ""), parts[i]);
        depth--;
    }
    return g_string_free(joined, joined->len == 0);
}

/* Returns how many scenarios then differ by their group or their name. */
static guint set_groups(const GPtrArray *scenarios, unsigned depth)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < scenarios->len; i++) {
        struct scenario *scenario = scenarios->pdata[i];
        g_free(scenario->group);
        scenario->group = last_folders(scenario->root->path, depth);
        g_hash_table_add(names, g_strjoin("/", scenario->name, scenario->group, NULL));
    }
    return g_hash_table_size(names);
}

/* Done before any are left out, so that all shards of a suite agree. */
static void choose_groups(const GPtrArray *scenarios)
{
    guint most = set_groups(scenarios, UINT_MAX);
    unsigned depth = 1;
    while (set_groups(scenarios, depth) < most)
        depth++;
}

GPtrArray *suite_load(char **paths, char **globs, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char **path = paths; *path; path++) {
        if (!collect_path(*path, files, error))
            return NULL;
    }
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free);
    if (!load_files(files, scenarios, error))
        return NULL;
    choose_groups(scenarios);
    guint loaded = scenarios->len;
    for (guint i = loaded; i-- > 0;) {
        if (!is_selected(scenarios->pdata[i], globs))
            g_ptr_array_remove_index(scenarios, i);
    }
    if (scenarios->len)
        return g_steal_pointer(&scenarios);
    set_error(error, STATUS_NO_VERDICT,
              "--filter matches none of the %u scenarios; --list names them", loaded);
    return NULL;
}

bool suite_keep_shard(GPtrArray *scenarios, unsigned number, unsigned count, GError **error)
{
    if (number > scenarios->len)
        return no_verdict(error, "shard %u/%u is empty, with %u scenario%s to share", number, count,
                          scenarios->len, plural(scenarios->len));
    for (guint i = scenarios->len; i-- > 0;) {
        if (i % count != number - 1)
            g_ptr_array_remove_index(scenarios, i);
    }
    return true;
}

char *suite_find_bundled(GError **error)
{
    static const char *const places[] = { WALFAULT_DATA_FROM_BIN "/scenarios", "scenarios" };
    g_autofree char *program = program_path();
    g_autofree char *bin = g_path_get_dirname(program ? program : "/");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], bin);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return realpath(path, NULL);
    }
    g_autofree char *expected = g_canonicalize_filename(places[0], bin);
    set_error(error, STATUS_BAD_INPUT,
              "the bundled scenarios are missing from %s; name a scenario file or a folder",
              expected);
    return NULL;
}
