/* synced_files.h: what would be left of the files under a folder after a loss of power.
 *
 * It is as kind as a common file system, so that no correct program is accused:
 * - Names stay as they are, so a folder never has to be synced.
 * - A file goes back to what it held at its last sync, or to nothing. One whose name is newer than
 *   the last sync of anything is removed.
 * - Files that were there at the start, that are written with O_DSYNC, or that the consumer was not
 *   seen to write, count as synced. */
#pragma once

#include <stdbool.h>

struct synced_files *synced_files_new(const char *folder);
void synced_files_free(struct synced_files *synced);

/* Takes the files that are there now as synced. Only the first call does so. */
void synced_files_begin(struct synced_files *synced);

void synced_files_note_write(struct synced_files *synced, const char *path, bool is_synchronous);

/* Whether the file had been written to, and is empty now. */
bool synced_files_is_emptied(struct synced_files *synced, const char *path);

/* With NULL, every file is synced. */
void synced_files_note_sync(struct synced_files *synced, const char *path);

/* No writer may be running. Returns the name of one file that has lost something, or NULL. */
char *synced_files_lose_power(struct synced_files *synced);
