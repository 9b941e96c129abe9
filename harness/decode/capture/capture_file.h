/* capture_file.h: reads a pcap or pcapng file, or such a stream on stdin, into a capture's sink. */
#pragma once

#include "base/status.h"
#include "decoder/capture/capture.h"

struct capture_file {
    const char *path;   /* "-" is stdin */
    const char *plugin; /* may be NULL */
    struct capture_sink sink;
    /* Called with the sink's context before each read, since that may block. Returning false ends
     * the reading, without an error. May be NULL. */
    bool (*before_read)(void *context);
    /* SIGINT and SIGTERM end the reading in the same way, so that what was read can be judged. */
    bool ends_at_signal;
};

/* Its path, or "stdin". */
const char *capture_file_name(const struct capture_file *file);

/* Prints one of the sink's remarks to stderr, after the file's name. */
void capture_file_remark(const struct capture_file *file, const char *text, bool is_flaw);

/* Returns false if the file cannot be read to its end; what was whole has then gone to the sink. */
bool capture_file_read(const struct capture_file *file, struct capture_totals *totals,
                       GError **error);
