#include "proxy/tls/settings.h"

#include "base/suggest.h"
#include "proxy/tls/certificate.h"
#include "proxy/tls/channel.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <unistd.h>

static const char *const sslmode_names[] = { "disable", "allow",     "prefer",
                                             "require", "verify-ca", "verify-full" };

/* The name under which PostgreSQL's protocol is negotiated, after its length. */
static const unsigned char alpn[] = "\x0apostgresql";

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* Without this, OpenSSL would ask on the terminal. */
static int give_passphrase(char *buffer, int size, int writing G_GNUC_UNUSED, void *passphrase)
{
    return passphrase ? MIN((int)g_strlcpy(buffer, passphrase, (gsize)size), size - 1) : -1;
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context)
        g_error("cannot set TLS up: %s", tls_take_error());
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_default_passwd_cb(context, give_passphrase);
    return context;
}

static SSL_CTX *connecting_context_new(void)
{
    SSL_CTX *context = context_new(TLS_client_method());
    SSL_CTX_set_alpn_protos(context, alpn, sizeof alpn - 1);
    return context;
}

/* Setting OpenSSL up touches 3 MB, which a proxy whose server declines TLS can do without. */
SSL_CTX *upstream_tls_context(const struct upstream_tls *tls)
{
    static SSL_CTX *trusting;
    if (!tls->context && !trusting)
        trusting = connecting_context_new();
    return tls->context ? tls->context : trusting;
}

static bool cannot_load(const char *what, const char *path, const char *expected, GError **error)
{
    const char *cause = tls_take_error();
    if (access(path, R_OK) != 0)
        return bad_input(error, "cannot read the %s %s: %s", what, path, g_strerror(errno));
    return bad_input(error, "cannot use the %s %s (%s); expected %s", what, path, cause, expected);
}

static bool load_identity(SSL_CTX *context, const char *certificate, const char *key,
                          GError **error)
{
    key = key ? key : certificate;
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return cannot_load("certificate", certificate, "a PEM file", error);
    if ((SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 &&
         SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_ASN1) != 1) ||
        SSL_CTX_check_private_key(context) != 1)
        return cannot_load("key", key, "the certificate's key, in PEM and with no passphrase",
                           error);
    return true;
}

static bool parse_sslmode(const char *text, enum sslmode *mode, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*mode = 0; *mode < G_N_ELEMENTS(sslmode_names); ++*mode) {
        if (g_ascii_strcasecmp(text, sslmode_names[*mode]) == 0)
            return true;
        g_ptr_array_add(names, (char *)sslmode_names[*mode]);
    }
    g_autofree char *message = unknown_word_message("sslmode", text, names);
    return bad_input(error, "%s", message);
}

/* As in libpq, the chain is verified in every mode if there is a root certificate. */
static bool load_roots(struct upstream_tls *tls, const char *path, GError **error)
{
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    if (!path && access(usual, F_OK) != 0)
        return tls->mode < SSLMODE_VERIFY_CA ||
               bad_input(error,
                         "sslmode %s needs a root certificate, but none is given and %s does not "
                         "exist",
                         sslmode_names[tls->mode], usual);
    path = path ? path : usual;
    if (!tls->context)
        tls->context = connecting_context_new();
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    if (strcmp(path, "system") != 0)
        return SSL_CTX_load_verify_locations(tls->context, path, NULL) == 1 ||
               cannot_load("root certificate", path, "a PEM file", error);
    SSL_CTX_set_default_verify_paths(tls->context);
    return tls->mode == SSLMODE_VERIFY_FULL ||
           bad_input(error, "the root certificate \"system\" needs sslmode verify-full, since "
                            "anyone can get a certificate from a public authority");
}

static bool load_client_identity(struct upstream_tls *tls,
                                 const struct upstream_tls_options *options, GError **error)
{
    if (!tls->context)
        tls->context = connecting_context_new();
    SSL_CTX_set_default_passwd_cb_userdata(tls->context, (void *)options->sslpassword);
    bool loaded =
        load_identity(tls->context, options->sslcert, unless_empty(options->sslkey), error);
    SSL_CTX_set_default_passwd_cb_userdata(tls->context, NULL);
    return loaded;
}

struct upstream_tls *upstream_tls_new(const struct upstream_tls_options *options, GError **error)
{
    const char *roots = unless_empty(options->sslrootcert);
    g_autoptr(UpstreamTls) tls = g_new0(struct upstream_tls, 1);
    tls->host = g_strdup(unless_empty(options->host));
    tls->sends_name = g_strcmp0(options->sslsni, "0") != 0;
    tls->mode = g_strcmp0(roots, "system") == 0 ? SSLMODE_VERIFY_FULL : SSLMODE_PREFER;
    if (unless_empty(options->sslmode) && !parse_sslmode(options->sslmode, &tls->mode, error))
        return NULL;
    if (tls->mode == SSLMODE_DISABLE)
        return g_steal_pointer(&tls);
    if (!load_roots(tls, roots, error) ||
        (unless_empty(options->sslcert) && !load_client_identity(tls, options, error)))
        return NULL;
    return g_steal_pointer(&tls);
}

void upstream_tls_free(struct upstream_tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    g_free(tls->host);
    g_free(tls);
}

static int select_protocol(SSL *session G_GNUC_UNUSED, const unsigned char **chosen,
                           unsigned char *chosen_size, const unsigned char *offered,
                           unsigned offered_size, void *context G_GNUC_UNUSED)
{
    int result = SSL_select_next_proto((unsigned char **)chosen, chosen_size, alpn, sizeof alpn - 1,
                                       offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static struct client_tls *client_tls_new(void)
{
    struct client_tls *tls = g_new0(struct client_tls, 1);
    tls->context = context_new(TLS_server_method());
    SSL_CTX_set_alpn_select_cb(tls->context, select_protocol, NULL);
    return tls;
}

struct client_tls *client_tls_load(const char *certificate_path, const char *key_path,
                                   GError **error)
{
    g_autoptr(ClientTls) tls = client_tls_new();
    return load_identity(tls->context, certificate_path, key_path, error) ? g_steal_pointer(&tls)
                                                                          : NULL;
}

struct client_tls *client_tls_generate(const char *const *hosts, const char *root_path,
                                       GError **error)
{
    g_autoptr(ClientTls) tls = client_tls_new();
    return certificate_generate(tls->context, hosts, root_path, error) ? g_steal_pointer(&tls)
                                                                       : NULL;
}

void client_tls_free(struct client_tls *tls)
{
    if (tls)
        SSL_CTX_free(tls->context);
    g_free(tls);
}
