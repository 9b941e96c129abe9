/* live.h: prints the events of a slot as they come.
 *
 * - Nothing is acknowledged before it has been written.
 * - The connection stays alive however long stdout or the user takes, and memory does not grow
 *   meanwhile: the server is left to wait.
 * - SIGINT and SIGTERM end it cleanly. */
#pragma once

#include "harness/decode/live/request.h"
#include "harness/decode/printer.h"

bool live_decode(const struct slot_request *request, struct printer *printer, GError **error);
