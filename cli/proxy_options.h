/* proxy_options.h: the command line of `walfault proxy`, read and checked. */
#pragma once

#include "cli/witness_options.h"
#include "harness/servers/source.h"
#include "proxy/control/fleet.h"

struct proxy_options {
    char *listen;
    char *upstream;
    char *control;
    char *config;
    char *log;
    char *seed;
    char *ready;
    struct source_request servers; /* of the throw-away publisher */
    unsigned publishers;           /* how many of --pg and --docker were given */
    GPtrArray *settings;           /* the name and the value of each --set, in turn */
    struct witness_options witness;
    GPtrArray *rule_sources; /* the name and the value of each --rule and --rules, in order */

    gboolean tls;
    gboolean tls_required;
    char *tls_cert;
    char *tls_key;
    char *tls_root_out;
    char **tls_hosts;
    char *sslmode;
    char *sslrootcert;
    char *sslcert;
    char *sslkey;
};

bool proxy_options_read(struct proxy_options *options, char **arguments, GError **error);
void proxy_options_clear(struct proxy_options *options);

typedef struct proxy_options ProxyOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProxyOptions, proxy_options_clear)

/* Fills in the proxy that --listen, --upstream and the rules describe. With --pg or --docker, its
 * upstream is left to the caller. */
bool proxy_options_plan(const struct proxy_options *options, struct member_plan *plan,
                        GError **error);

/* Leaves `*tls` NULL if no option asks for TLS towards clients. */
bool proxy_options_client_tls(const struct proxy_options *options, struct client_tls **tls,
                              GError **error);

struct upstream_tls *proxy_options_upstream_tls(const struct proxy_options *options,
                                                GError **error);
