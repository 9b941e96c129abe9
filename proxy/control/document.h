/* document.h: JSON as Toxiproxy reads it: keys match in any letter case, the last of a repeated key
 * counts, and null is the same as absent.
 *
 * A getter leaves its result alone if the key is absent, and fails only on a wrong type. */
#pragma once

#include "base/status.h"
#include "decoder/bytes.h"

#include <yajl/yajl_tree.h>

#define DOCUMENT_DEPTH_MAX 32

/* An error gives the line. */
yajl_val document_parse(struct span text, GError **error);

/* For other JSON that is to become a tree, which yajl frees by recursion. */
bool json_nests_within(struct span text, unsigned depth_max);

typedef struct yajl_val_s Document;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, yajl_tree_free)

/* `what` names the value in the error. `type` is a string's, a number's, an object's or an array's.
 */
bool document_expect(yajl_val value, yajl_type type, const char *what, GError **error);

bool document_get(yajl_val object, const char *key, yajl_type type, yajl_val *value,
                  GError **error);
bool document_get_string(yajl_val object, const char *key, const char **text, GError **error);
bool document_get_boolean(yajl_val object, const char *key, bool *value, GError **error);
bool document_get_number(yajl_val object, const char *key, bool takes_fractions, double *number,
                         GError **error);

/* Returns NULL if the key is absent. */
yajl_val document_find(yajl_val object, const char *key);
