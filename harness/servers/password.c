#include "harness/servers/password.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

#define SALT "walfault"

enum { KEY_SIZE = SHA256_DIGEST_LENGTH };

static void derive_key(const uint8_t *salted, const char *label, uint8_t *key)
{
    HMAC(EVP_sha256(), salted, KEY_SIZE, (const uint8_t *)label, strlen(label), key, NULL);
}

/* The keys are those of RFC 5802, section 3. */
bool server_rehash_password(struct server *server, GError **error)
{
    uint8_t salted[KEY_SIZE];
    uint8_t client_key[KEY_SIZE];
    uint8_t stored_key[KEY_SIZE];
    uint8_t server_key[KEY_SIZE];
    PKCS5_PBKDF2_HMAC(server->login.password, -1, (const uint8_t *)SALT, strlen(SALT), 1,
                      EVP_sha256(), KEY_SIZE, salted);
    derive_key(salted, "Client Key", client_key);
    derive_key(salted, "Server Key", server_key);
    SHA256(client_key, KEY_SIZE, stored_key);
    g_autofree char *salt_text = g_base64_encode((const uint8_t *)SALT, strlen(SALT));
    g_autofree char *stored_text = g_base64_encode(stored_key, KEY_SIZE);
    g_autofree char *server_text = g_base64_encode(server_key, KEY_SIZE);
    g_autofree char *text =
        g_strdup_printf("alter role current_user password 'SCRAM-SHA-256$1:%s$%s:%s'", salt_text,
                        stored_text, server_text);
    return server_execute(server, text, NULL, error);
}
