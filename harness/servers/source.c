#include "harness/servers/source.h"

#include "base/secrets.h"
#include "base/units.h"
#include "harness/servers/cluster/cluster.h"
#include "harness/servers/cluster/template.h"
#include "harness/servers/versions.h"
#include "harness/system/processes/strays.h"

#include <stdlib.h>
#include <string.h>

void source_request_clear(struct source_request *request)
{
    g_strfreev(request->installations);
    g_strfreev(request->images);
    g_free(request->publisher);
    g_free(request->subscriber);
}

bool source_request_check(const struct source_request *request, GError **error)
{
    if (!!request->installations + !!request->images + !!request->publisher > 1)
        return bad_input(error, "--pg, --docker and --publisher each say where servers come from; "
                                "give only one of them");
    return !request->subscriber || request->publisher ||
           bad_input(error, "--subscriber needs --publisher too");
}

static void source_free(void *item)
{
    struct source *source = item;
    g_free(source->version);
    g_free(source->origin);
    g_free(source->bin);
    g_free(source->proxy_host);
    g_free(source->identity);
    g_free(source);
}

struct source *source_add(const struct source_set *set, GPtrArray *list, const char *origin)
{
    struct source *source = g_new(struct source, 1);
    *source = (struct source){
        .kind = set->kind,
        .set = set,
        .workspace = set->workspace,
        .origin = g_strdup(origin),
        .proxy_host = g_strdup("127.0.0.1"),
        .is_given = set->kind == &kind_given,
    };
    g_ptr_array_add(list, source);
    return source;
}

bool source_set_version(struct source *source, const char *text, GError **error)
{
    const char *version = strpbrk(text, "123456789");
    if (!version)
        return no_verdict(error, "cannot tell the version of PostgreSQL in %s", source->origin);
    source->version = g_strndup(version, strcspn(version, " \n"));
    source->major = (int)strtol(version, NULL, 10);
    return source->major >= POSTGRES_MAJOR_MIN ||
           no_verdict(error, "PostgreSQL %s in %s is too old; %d or later is needed",
                      source->version, source->origin, POSTGRES_MAJOR_MIN);
}

/* They describe the user's own servers, and must not steer connections to ours. */
static void forget_postgres_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (g_str_has_prefix(*name, "PG"))
            g_unsetenv(*name);
    }
}

static bool prepare_clusters(struct source_set *set, GError **error)
{
    set->password = template_password();
    secret_add(set->password);
    for (guint i = 0; i < set->sources->len; i++) {
        if (!cluster_prepare_source(set->sources->pdata[i], error))
            return false;
    }
    return true;
}

struct source_set *source_set_open(struct loop *loop, const struct source_request *request,
                                   bool keep, GError **error)
{
    g_autoptr(SourceSet) set = g_new(struct source_set, 1);
    *set = (struct source_set){
        .loop = loop,
        .kind = request->publisher ? &kind_given
                : request->images  ? &kind_docker
                                   : &kind_local,
        .workspace = workspace_new(loop, keep, error),
        .nursery = nursery_new(loop),
        .sources = g_ptr_array_new_with_free_func(source_free),
        .spares = g_ptr_array_new_with_free_func(source_free),
    };
    if (!set->workspace || !set->kind->open(set, request, error))
        return NULL;
    forget_postgres_environment();
    if (!(set->kind->prepare ? set->kind->prepare : prepare_clusters)(set, error))
        return NULL;
    for (guint i = 0; i < set->sources->len; i++)
        warn_if_untested(((const struct source *)set->sources->pdata[i])->major);
    return g_steal_pointer(&set);
}

bool source_set_close(struct source_set *set, GError **error)
{
    bool closed = !set->state || set->kind->close(set, error);
    set->state = NULL;
    return closed;
}

void source_set_free(struct source_set *set)
{
    if (!set)
        return;
    source_set_close(set, NULL);
    g_ptr_array_unref(set->sources);
    g_ptr_array_unref(set->spares);
    nursery_free(set->nursery);
    workspace_free(set->workspace);
    g_free(set->password);
    g_free(set);
}

/* Major version 0 is the one furthest from that of `source`. */
static const struct source *pick(const GPtrArray *list, const struct source *source, uint64_t major)
{
    const struct source *best = source;
    for (guint i = 0; i < list->len; i++) {
        const struct source *other = list->pdata[i];
        if (major ? (uint64_t)other->major == major
                  : abs(other->major - source->major) > abs(best->major - source->major))
            best = other;
    }
    return best == source ? NULL : best;
}

const struct source *source_of_version(const struct source *source, const char *version,
                                       GError **error)
{
    uint64_t major = 0;
    if (!version || (parse_count(version, &major) && major == (uint64_t)source->major))
        return source;
    const struct source_set *set = source->set;
    const struct source *found = pick(set->sources, source, major);
    if (!found && !set->spares->len && set->kind->find_spares)
        set->kind->find_spares(set);
    if (found || (found = pick(set->spares, source, major)))
        return found;
    const char *remedy = source->is_given ? ""
                         : source->bin    ? "; add it with --pg"
                                          : "; add it with --docker";
    if (major)
        (void)set_skip(error, "needs PostgreSQL %s%s", version, remedy);
    else
        (void)set_skip(error, "needs a second major version of PostgreSQL%s", remedy);
    return NULL;
}
