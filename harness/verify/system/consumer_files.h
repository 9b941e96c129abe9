/* consumer_files.h: questions about the files under a folder of the consumer's. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A file that is too large to search may hold it. */
bool files_hold_token(const char *folder, const char *token);
bool files_include_size(const char *folder, off_t size);
