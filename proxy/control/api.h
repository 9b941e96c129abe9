/* api.h: the control API without HTTP: a request goes in, and a reply comes out.
 *
 * - Routes, statuses and the texts of errors are Toxiproxy's wherever it has them.
 * - A request that is refused changes nothing, unless it failed to listen half way through. */
#pragma once

#include "proxy/control/fleet.h"

/* The Toxiproxy whose API this is. Some clients choose their methods by it. */
#define TOXIPROXY_VERSION "2.12.0"

struct api_request {
    const char *method;
    const char *path; /* as it was sent, without the query */
    struct span body;
    GHashTable *hosts; /* the answers so far to `wanted_host`, "" for none; may be NULL */
    const char *query; /* as it was sent; may be NULL */
    int64_t waited_us; /* since it was first handled */
};

struct api_reply {
    int status;
    const char *content_type;
    GString *body;
    GString *allowed; /* the methods that the path takes */
    /* If it is set, nothing has been done: look this host up, and ask again. */
    char *wanted_host;
    bool is_waiting; /* nothing has been done: ask again soon */
};

struct api_reply api_handle(struct fleet *fleet, const struct api_request *request);

/* Returns the reply that is this error. */
struct api_reply api_refusal(int status, const char *message);

void api_reply_clear(struct api_reply *reply);

typedef struct api_reply ApiReply;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiReply, api_reply_clear)
