#include "harness/servers/given/fitness.h"

#include <string.h>

struct inquiry {
    struct sql *sql;
    const struct server_plan *plan;
};

static PGresult *ask(const struct inquiry *inquiry, const char *query,
                     const char *const *parameters, GError **error)
{
    return sql_query(inquiry->sql, query, parameters, deadline_in(SECONDS(30)), error);
}

static char *find_in_script(const char *script, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, script, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* This guards against accidents. It is no sandbox for a script that hides what it does. */
static bool stays_in_database(const char *script, GError **error)
{
    g_autofree char *found = find_in_script(
        script, "\\b(alter\\s+system|(create|alter|drop)\\s+(role|user|group|database|tablespace)"
                "|(reassign|drop)\\s+owned|(from|to)\\s+program|lo_export"
                "|pg_(reload_conf|promote|stat_reset_shared|create_physical_replication_slot"
                "|replication_origin_(create|drop)))\\b");
    return !found ||
           set_skip(error, "uses \"%s\", which reaches beyond the scratch database", found);
}

static bool avoids_foreign_slots(const struct inquiry *inquiry, GError **error)
{
    g_autoptr(PGresult) slots =
        ask(inquiry, "select slot_name from pg_replication_slots", NULL, error);
    for (int i = 0; slots && i < PQntuples(slots); i++) {
        /* A slot's name has only letters, digits and underscores. */
        g_autofree char *pattern = g_strdup_printf("\\b%s\\b", PQgetvalue(slots, i, 0));
        g_autofree char *found = find_in_script(inquiry->plan->script, pattern);
        if (found)
            return set_skip(error, "uses the name %s, and the given %s has a slot of that name",
                            found, inquiry->plan->name);
    }
    return slots != NULL;
}

/* Throw-away servers allow them, and others by default do not. */
static bool allows_prepared_transactions(const struct inquiry *inquiry, GError **error)
{
    g_autofree char *use = find_in_script(inquiry->plan->script, "\\bprepare\\s+transaction\\b");
    if (!use)
        return true;
    g_autoptr(PGresult) result = ask(inquiry, "show max_prepared_transactions", NULL, error);
    return result && (!g_str_equal(PQgetvalue(result, 0, 0), "0") ||
                      set_skip(error, "needs max_prepared_transactions above 0 on the given %s",
                               inquiry->plan->name));
}

static bool sort_setting(const struct inquiry *inquiry, char *name, char *value, GPtrArray *to_set,
                         GError **error)
{
    static const char query[] =
        "select lower($2) in (lower(setting), lower(current_setting(name)))"
        "       or vartype = 'bool' and (setting = 'on') = (lower($2) ~ '^(t|y|on|1)'),"
        "  context = 'user' or context = 'superuser' and current_setting('is_superuser')::bool,"
        "  current_setting(name) from pg_settings where lower(name) = lower($1)";
    g_autoptr(PGresult) row = ask(inquiry, query, (const char *[]){ name, value, NULL }, error);
    if (!row)
        return false;
    if (PQntuples(row) == 0 && !strchr(name, '.'))
        return set_skip(error, "the given %s has no setting %s", inquiry->plan->name, name);
    if (PQntuples(row) == 0 || *PQgetvalue(row, 0, 1) == 't') {
        g_ptr_array_add(to_set, name);
        g_ptr_array_add(to_set, value);
        return true;
    }
    return *PQgetvalue(row, 0, 0) == 't' ||
           set_skip(error, "needs %s = %s on the given %s, which has %s", name, value,
                    inquiry->plan->name, PQgetvalue(row, 0, 2));
}

static bool suits_on_its_face(const struct host *host, const struct server_plan *plan,
                              GError **error)
{
    if (plan->needs_own_server)
        return set_skip(error, "%s, so it needs a throw-away server", plan->needs_own_server);
    if (plan->standby_of || (plan->initdb && plan->initdb[0]))
        return set_skip(error, "has %s, so it needs a throw-away server",
                        plan->standby_of ? "a standby" : "options for initdb");
    if (plan->script && !host->is_superuser)
        return set_skip(error, "needs a superuser on the given %s", plan->name);
    return !plan->script || stays_in_database(plan->script, error);
}

bool fitness_check(struct loop *loop, const struct host *host, const struct server_plan *plan,
                   GPtrArray *to_set, GError **error)
{
    if (!suits_on_its_face(host, plan, error))
        return false;
    const struct login login = host_login(host, host->database);
    g_autoptr(Sql) sql = sql_connect(loop, &login, deadline_in(SECONDS(30)), error);
    const struct inquiry inquiry = { sql, plan };
    bool fits = sql && (!plan->script || (avoids_foreign_slots(&inquiry, error) &&
                                          allows_prepared_transactions(&inquiry, error)));
    for (guint i = 0; fits && plan->settings && i < plan->settings->len; i += 2)
        fits = sort_setting(&inquiry, plan->settings->pdata[i], plan->settings->pdata[i + 1],
                            to_set, error);
    return fits;
}
