/* settings.h: how each leg of a connection is encrypted. One value can serve many proxies.
 *
 * Files are read once, here, so that a mistake in one is reported before anything listens. */
#pragma once

#include "base/status.h"

#include <openssl/ossl_typ.h>

/* In libpq's order, and with its meanings. */
enum sslmode {
    SSLMODE_DISABLE,
    SSLMODE_ALLOW,
    SSLMODE_PREFER,
    SSLMODE_REQUIRE,
    SSLMODE_VERIFY_CA,
    SSLMODE_VERIFY_FULL,
};

/* The values of libpq's parameters of these names. NULL or "" is its default, except that no client
 * certificate is presented unless one is named. */
struct upstream_tls_options {
    const char *sslmode;
    const char *sslrootcert;
    const char *sslcert;
    const char *sslkey;
    const char *sslpassword;
    const char *sslsni;
    const char *host; /* the server's name, if the proxy dials its address */
};

struct upstream_tls {
    enum sslmode mode;
    SSL_CTX *context; /* NULL if no file is involved */
    char *host;       /* NULL if it is the name that is dialled */
    bool sends_name;
};

struct upstream_tls *upstream_tls_new(const struct upstream_tls_options *options, GError **error);
void upstream_tls_free(struct upstream_tls *tls);

SSL_CTX *upstream_tls_context(const struct upstream_tls *tls);

typedef struct upstream_tls UpstreamTls;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UpstreamTls, upstream_tls_free)

struct client_tls {
    SSL_CTX *context;
    bool required; /* a client that starts up in plaintext gets an error */
};

/* Reads PEM files. With a NULL `key_path`, the key is in the certificate's file. */
struct client_tls *client_tls_load(const char *certificate_path, const char *key_path,
                                   GError **error);

/* Makes up a certificate for `hosts`, a NULL-ended list of names and addresses, and writes the root
 * that signed it to `root_path` unless that is NULL. No key is written anywhere. */
struct client_tls *client_tls_generate(const char *const *hosts, const char *root_path,
                                       GError **error);

void client_tls_free(struct client_tls *tls);

typedef struct client_tls ClientTls;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientTls, client_tls_free)
