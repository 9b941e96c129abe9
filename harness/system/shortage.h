/* shortage.h: notices that this machine ran out of disk space, descriptors or memory, or that
 * another program took a server's port.
 *
 * Whatever failed then says nothing about replication, and a log that could not be written proves
 * nothing by its silence. So a shortage leaves a test without a verdict. */
#pragma once

#include "harness/system/log_file.h"

/* Each returns a sentence on what ran out, or NULL. `text` may be NULL. What is under a log is a
 * full disk or its own overflow. What is in it is that, or a line that tells of a shortage. */
char *shortage_in_text(const char *text);
char *shortage_under_log(const struct log_file *log);
char *shortage_in_log(const struct log_file *log);

/* Refuses to begin what would run out of descriptors at some random point. */
bool check_descriptors(unsigned workers, GError **error);
