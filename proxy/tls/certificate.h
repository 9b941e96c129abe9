/* certificate.h: makes up a server's certificate, and the root that signs it.
 *
 * Several TLS libraries refuse a certificate that is its own root. The root's key is forgotten at
 * once, so trusting the root is trusting this one certificate. */
#pragma once

#include "base/status.h"

#include <openssl/ossl_typ.h>

/* Gives `context` a certificate for `hosts`, and writes the root to `root_path` if there is one. */
bool certificate_generate(SSL_CTX *context, const char *const *hosts, const char *root_path,
                          GError **error);
