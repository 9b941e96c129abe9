/* throwaway.h: one throw-away publisher with a workspace of its own, for somebody else's tests.
 *
 * Its password is handed out, so it is not the one that all other throw-away servers share. */
#pragma once

#include "harness/servers/server.h"

struct throwaway {
    struct source_set *sources;
    struct server *server;
    char *password;
};

/* `settings` holds names and values in turn. The error of a failed start has the end of the log. */
struct throwaway *throwaway_start(struct loop *loop, const struct source_request *request,
                                  const GPtrArray *settings, GError **error);

/* Fails, with the end of the log, if the server has stopped. */
bool throwaway_check(struct throwaway *throwaway, GError **error);

/* Stops the server and removes its container. The error tells what had to be left. */
bool throwaway_close(struct throwaway *throwaway, GError **error);

/* Closes it if that has not been done, and removes its files. This runs the loop. */
void throwaway_free(struct throwaway *throwaway);

typedef struct throwaway Throwaway;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Throwaway, throwaway_free)
