#include "proxy/tls/certificate.h"

#include "proxy/tls/channel.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

/* Validity starts a day early, for clients whose clocks lag. */
enum { DAYS_BEFORE = 1, DAYS_AFTER = 365 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

struct extension {
    int nid;
    const char *value;
};

static const struct extension root_extensions[] = {
    { NID_basic_constraints, "critical,CA:TRUE" },
    { NID_key_usage, "critical,keyCertSign,cRLSign" },
    { NID_subject_key_identifier, "hash" },
    { 0 },
};

static const struct extension server_extensions[] = {
    { NID_basic_constraints, "critical,CA:FALSE" },
    { NID_key_usage, "critical,digitalSignature" },
    { NID_ext_key_usage, "serverAuth" },
    { NID_authority_key_identifier, "keyid" },
    { 0 },
};

static EVP_PKEY *key_new(void)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
    if (!context || EVP_PKEY_keygen_init(context) != 1 ||
        EVP_PKEY_CTX_set_ec_paramgen_curve_nid(context, NID_X9_62_prime256v1) != 1 ||
        EVP_PKEY_keygen(context, &key) != 1)
        g_error("cannot generate a key: %s", tls_take_error());
    EVP_PKEY_CTX_free(context);
    return key;
}

/* Returns it unsigned. With a NULL `issuer`, it is its own. */
static X509 *certificate_new(const char *name, EVP_PKEY *key, X509 *issuer,
                             const struct extension *extensions)
{
    X509 *certificate = X509_new();
    issuer = issuer ? issuer : certificate;
    X509_set_version(certificate, 2);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate),
                            (uint64_t)g_random_int() << 32 | g_random_int() | 1);
    X509_time_adj_ex(X509_getm_notBefore(certificate), -DAYS_BEFORE, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(certificate), DAYS_AFTER, 0, NULL);
    X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                               (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
    X509_set_pubkey(certificate, key);

    X509V3_CTX context = { 0 };
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; extensions->nid; extensions++) {
        X509_EXTENSION *extension =
            X509V3_EXT_conf_nid(NULL, &context, extensions->nid, extensions->value);
        X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return certificate;
}

static void add_name(GENERAL_NAMES *names, int type, const char *host)
{
    GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, type, host, 0);
    if (name)
        sk_GENERAL_NAME_push(names, name);
}

/* An address is listed as a name too, which is the only place where libpq 14 looks. */
static void add_hosts(X509 *certificate, const char *const *hosts)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    for (; *hosts; hosts++) {
        if (g_hostname_is_ip_address(*hosts))
            add_name(names, GEN_IPADD, *hosts);
        g_autofree char *ascii = g_hostname_to_ascii(*hosts);
        if (ascii && *ascii && !strchr(ascii, ':'))
            add_name(names, GEN_DNS, ascii);
    }
    X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, X509V3_ADD_DEFAULT);
    GENERAL_NAMES_free(names);
}

static bool write_certificate(X509 *certificate, const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    bool written = file && PEM_write_X509(file, certificate);
    return (file && fclose(file) == 0 && written) ||
           bad_input(error, "cannot write the root certificate %s: %s", path, g_strerror(errno));
}

bool certificate_generate(SSL_CTX *context, const char *const *hosts, const char *root_path,
                          GError **error)
{
    /* Roots are looked up by name, so two in one file must differ in it. */
    g_autofree char *root_name = g_strdup_printf("walfault root %08x", g_random_int());
    g_autoptr(EVP_PKEY) root_key = key_new();
    g_autoptr(EVP_PKEY) key = key_new();
    g_autoptr(X509) root = certificate_new(root_name, root_key, NULL, root_extensions);
    g_autoptr(X509) server = certificate_new("walfault proxy", key, root, server_extensions);
    add_hosts(server, hosts);
    if (!X509_sign(root, root_key, EVP_sha256()) || !X509_sign(server, root_key, EVP_sha256()) ||
        SSL_CTX_use_cert_and_key(context, server, key, NULL, 1) != 1)
        return no_verdict(error, "cannot generate a certificate: %s", tls_take_error());
    return !root_path || write_certificate(root, root_path, error);
}
