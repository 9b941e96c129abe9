/* witness_options.h: the options with which the proxy captures and audits its connections. */
#pragma once

#include "proxy/witness/witness.h"

struct witness_options {
    char *capture;
    gboolean audit;
    gboolean diagnose;
    char *sender_timeout;
    struct witness_setup setup;
};

/* clang-format off */
#define WITNESS_OPTION_ENTRIES(options)                                                            \
    { "capture", 0, 0, G_OPTION_ARG_FILENAME, &(options)->capture,                                 \
      "Record what clients send and get, without secrets; - is stdout", "FILE.pcap" },             \
    { "audit", 0, 0, G_OPTION_ARG_NONE, &(options)->audit,                                         \
      "Report skipped commits, repeats, timeouts and stuck slots", NULL },                         \
    { "diagnose", 0, 0, G_OPTION_ARG_NONE, &(options)->diagnose,                                   \
      "Name the cause for each slot that times out or is stuck", NULL },                           \
    { "sender-timeout", 0, 0, G_OPTION_ARG_STRING, &(options)->sender_timeout,                     \
      "The server's wal_sender_timeout, for --audit and --diagnose", "DURATION" }
/* clang-format on */

/* Fills in `setup`, and touches no file yet. `log` is the value of --log, or NULL. */
bool witness_options_check(struct witness_options *options, const char *log, GError **error);

/* Creates the capture file. Call it once the proxy listens, so that a second start by mistake does
 * not wipe the first one's. */
bool witness_options_open(const struct witness_options *options, GError **error);

/* Whether a part of the capture could not be written. */
bool witness_options_failed(const struct witness_options *options);

void witness_options_clear(struct witness_options *options);
