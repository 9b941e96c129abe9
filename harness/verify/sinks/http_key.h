/* http_key.h: what the http sink reads from a request: its text, and its idempotency key. */
#pragma once

#include <event2/http.h>
#include <glib.h>

enum { HTTP_BODY_SIZE_MAX = 256 << 20 };

/* Returns the body, inflated if it was sent with gzip or deflate. */
GString *request_body(struct evhttp_request *request);

/* `dedupe` is "header:NAME", "json:FIELD" or "none". Returns NULL if the request has no key. */
char *request_key(struct evhttp_request *request, const char *body, const char *dedupe);
