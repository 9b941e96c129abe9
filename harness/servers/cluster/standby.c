#include "harness/servers/cluster/standby.h"

#include "harness/system/files.h"

struct feed {
    struct rule_set *rules;
    struct proxy *proxy;
};

bool standby_copy(struct server *standby, const struct server *primary, GError **error)
{
    struct feed *feed = standby->feed = g_new(struct feed, 1);
    feed->rules = rule_set_new(0);
    feed->proxy = server_new_proxy(primary, feed->rules, silent_journal(), error);
    struct address address = { standby->source->proxy_host, 0 };
    if (!feed->proxy || !proxy_listen(feed->proxy, &address, error) ||
        !make_private_directory(standby->data, &standby->source->workspace->account, error))
        return false;
    g_autofree char *conninfo = server_conninfo(primary, address.port);
    const char *const arguments[] = {
        "pg_basebackup",
        "--dbname",
        conninfo,
        "--pgdata=.",
        "--checkpoint=fast",
        "--no-sync",
        "--no-manifest",
        "--write-recovery-conf",
        NULL,
    };
    g_autofree char *output = server_run(standby, arguments, deadline_in(SECONDS(120)), error);
    return output != NULL;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    proxy_free(feed->proxy);
    rule_set_free(feed->rules);
    g_free(feed);
}
