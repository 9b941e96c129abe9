/* cluster.h: a throw-away server's data folder and process, wherever its programs run. */
#pragma once

#include "harness/servers/kind.h"

/* Learns the source's version and makes its template, so that what is wrong with it shows once and
 * early. */
bool cluster_prepare_source(struct source *source, GError **error);

/* Makes the data folder of a server that has its place. */
bool cluster_create(struct server *server, const struct server_plan *plan, GError **error);

bool cluster_launch(struct server *server, GError **error);
bool cluster_wait_until_ready(struct server *server, int64_t deadline_us, GError **error);

/* As server_run, in any folder of the workspace. */
char *cluster_run(const struct server *server, const char *const *arguments, const char *directory,
                  int64_t deadline_us, GError **error);
