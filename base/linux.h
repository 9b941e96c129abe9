/* linux.h: every call that only Linux has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>

/* Returns how many of the bytes written to a socket its peer has yet to take. */
size_t socket_unsent_bytes(int fd);

/* Names a Unix socket that needs no file. Returns the address's size. */
socklen_t abstract_socket_address(const char *name, struct sockaddr_storage *address);

/* Has `signal_number` sent to this process when `parent` dies, or now if it already has. A change
 * of user undoes it. Safe between fork and exec. */
void signal_on_parent_death(pid_t parent, int signal_number);

/* Copies the rest of one file to another, inside the kernel. Returns false with errno set. */
bool copy_file_contents(int from_fd, int to_fd);
