#include "harness/servers/local/installation.h"

#include "base/units.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static bool has_program(const char *bin, const char *name)
{
    g_autofree char *path = g_build_filename(bin, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

/* Reads "postgres (PostgreSQL) 15.4 (Debian 15.4-1)". Returns NULL if there is no server here. */
static struct installation *inspect(const char *bin)
{
    g_autofree char *postgres = g_build_filename(bin, "postgres", NULL);
    g_autofree char *output = NULL;
    if (!has_program(bin, "postgres") || !has_program(bin, "initdb") ||
        !g_spawn_sync(NULL, (char *[]){ postgres, "--version", NULL }, NULL,
                      G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL, NULL))
        return NULL;
    const char *version = strpbrk(output, "123456789");
    if (!version)
        return NULL;
    struct installation *installation = g_new(struct installation, 1);
    installation->bin = g_canonicalize_filename(bin, NULL);
    installation->version = g_strndup(version, strcspn(version, " \n"));
    installation->major = (int)strtol(version, NULL, 10);
    return installation;
}

GPtrArray *installation_find_all(void)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)installation_free);
    g_autofree char *on_path = g_find_program_in_path("initdb");
    g_autofree char *resolved = on_path ? realpath(on_path, NULL) : NULL;
    g_autofree char *bin = resolved ? g_path_get_dirname(resolved) : NULL;
    struct installation *installation = bin ? inspect(bin) : NULL;
    if (installation)
        g_ptr_array_add(found, installation);

    glob_t folders = { 0 };
    glob("/usr/{lib/postgresql/*/bin,pgsql-*/bin,libexec/postgresql*,local/pgsql/bin}", GLOB_BRACE,
         NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        if ((installation = inspect(folders.gl_pathv[i])))
            g_ptr_array_add(found, installation);
    }
    globfree(&folders);
    return found;
}

/* Major version 0 is the newest. */
static struct installation *find_by_version(uint64_t major, GError **error)
{
    g_autoptr(GPtrArray) found = installation_find_all();
    g_autoptr(GString) others = g_string_new(NULL);
    const struct installation *best = NULL;
    guint best_index = 0;
    for (guint i = 0; i < found->len; i++) {
        const struct installation *candidate = found->pdata[i];
        if (!strstr(others->str, candidate->version))
            g_string_append_printf(others, "%s%s", i ? ", " : "", candidate->version);
        if ((!major || (uint64_t)candidate->major == major) &&
            (!best || candidate->major > best->major)) {
            best = candidate;
            best_index = i;
        }
    }
    if (best)
        return g_ptr_array_steal_index(found, best_index);
    if (found->len)
        set_error(error, STATUS_NO_VERDICT,
                  "PostgreSQL %u is not installed, only %s; --pg also takes a bin folder",
                  (unsigned)major, others->str);
    else
        set_error(error, STATUS_NO_VERDICT,
                  "no PostgreSQL server is installed; install one (on Debian, the package "
                  "postgresql), or name its bin folder with --pg");
    return NULL;
}

static struct installation *find_in_folder(const char *folder, GError **error)
{
    g_autofree char *bin = g_build_filename(folder, "bin", NULL);
    struct installation *installation = inspect(folder);
    if (!installation && !(installation = inspect(bin)))
        set_error(error, STATUS_NO_VERDICT,
                  "--pg: %s holds no PostgreSQL server (working postgres and initdb programs)",
                  folder);
    return installation;
}

struct installation *installation_find(const char *wanted, GError **error)
{
    uint64_t major = 0;
    return !wanted || (parse_count(wanted, &major) && major) ? find_by_version(major, error)
                                                             : find_in_folder(wanted, error);
}

void installation_free(struct installation *installation)
{
    if (!installation)
        return;
    g_free(installation->bin);
    g_free(installation->version);
    g_free(installation);
}
