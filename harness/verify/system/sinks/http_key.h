/* http_key.h: what the http sink reads from a request: its text, and its idempotency key. */
#pragma once

#include <event2/http.h>
#include <glib.h>
#include <stdbool.h>

enum { HTTP_BODY_SIZE_MAX = 256 << 20 };

/* Returns the body, inflated if it was sent with gzip or deflate, or NULL if it cannot be. */
GString *request_body(struct evhttp_request *request, GError **error);

struct dedupe {
    const char *name; /* NULL for none */
    bool is_in_body;
};

/* Borrows from "header:NAME", "json:FIELD" or "none". */
struct dedupe dedupe_parse(const char *text);

/* `dedupe` is such a text. Returns NULL if the request has no key. */
char *request_key(struct evhttp_request *request, const char *body, const char *dedupe);
