#include "harness/servers/plugins.h"

/* Some releases refuse a plugin that output_plugin_libraries does not list. */
#define REFUSING_LIST                                                                              \
    "from pg_settings, regexp_split_to_array(setting, ' *, *') as listed"                          \
    " where name = 'output_plugin_libraries' and $1 <> all (listed)"

struct plugin_wish {
    struct server *server;
    const char *const *name; /* as a query's parameters */
};

static bool is_allowed(void *context)
{
    const struct plugin_wish *wish = context;
    return server_affirms(wish->server, "select not exists (select " REFUSING_LIST ")", wish->name,
                          NULL);
}

bool server_allow_plugin(struct server *server, const char *name)
{
    struct plugin_wish wish = { server, (const char *[]){ name, NULL } };
    /* Only a superuser may load a library, and pgoutput is always there. */
    if (!g_str_equal(name, "pgoutput") &&
        !server_run_generated(server,
                              "select format('load %L', $1::text)"
                              " where current_setting('is_superuser')::boolean",
                              wish.name, NULL))
        return false;
    return is_allowed(&wish) ||
           (!server->source->is_given &&
            server_run_generated(server,
                                 "select 'alter system set output_plugin_libraries = ' ||"
                                 " (select string_agg(quote_literal(item), ', ')"
                                 "  from unnest(listed || $1::text) as item) " REFUSING_LIST,
                                 wish.name, NULL) &&
            server_execute(server, "select pg_reload_conf()", NULL, NULL) &&
            loop_poll(server->loop, is_allowed, &wish, deadline_in(SECONDS(30))));
}
