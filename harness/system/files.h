/* files.h: whole folders: making, listing, copying and removing them. No link is ever followed. */
#pragma once

#include "harness/system/processes/account.h"

#include <stdint.h>

/* Makes a folder that only `owner` can enter. NULL is the present user. */
bool make_private_directory(const char *path, const struct account *owner, GError **error);

/* Makes a folder that others can pass through but not list. */
bool make_passable_directory(const char *path, GError **error);

/* Writes a file that only `owner` can read. NULL is the present user. */
bool write_private_file(const char *path, const char *text, const struct account *owner,
                        GError **error);

/* Returns the paths of a folder's entries, sorted. */
GPtrArray *list_directory(const char *path, GError **error);

/* Copies the folders and regular files under `from` to a new private folder. */
bool copy_tree(const char *from, const char *to, const struct account *owner, GError **error);

struct tree_size {
    size_t entries; /* the top included; 0 if it is missing */
    uint64_t bytes;
};

struct tree_size measure_tree(const char *path);

/* Removes as much as it can. */
void remove_tree(const char *path);
