/* consumer_files.h: questions about the files under a folder of the consumer's. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Returns the paths of its regular files, at any depth. No link is followed. */
GPtrArray *files_under(const char *folder);

/* Returns NULL if the file cannot be read, or is larger than we copy. */
GBytes *file_read_whole(const char *path);

/* A file that is too large to search may hold it. */
bool files_hold_token(const char *folder, const char *token);
bool files_include_size(const char *folder, off_t size);
