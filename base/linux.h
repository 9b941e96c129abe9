/* linux.h: every call that only Linux has. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

/* Returns how many of the bytes written to a socket its peer has yet to take. */
size_t socket_unsent_bytes(int fd);

/* Has a TCP socket send without pacing, whatever congestion control the system prefers. */
void socket_stop_pacing(int fd);

/* Names a Unix socket that needs no file. Returns the address's size. */
socklen_t abstract_socket_address(const char *name, struct sockaddr_storage *address);

/* Has `signal_number` sent to this process when `parent` dies, or now if it already has. A change
 * of user undoes it. Safe between fork and exec. */
void signal_on_parent_death(pid_t parent, int signal_number);

/* Copies the rest of one file to another, inside the kernel. Returns false with errno set. */
bool copy_file_contents(int from_fd, int to_fd);

/* Returns the processes of a group that have not exited, as pid_t. */
GArray *group_members(pid_t group);

/* Whether every thread of the group is waiting for something, rather than for a processor. */
bool group_is_asleep(pid_t group);

/* Whether a thread of a group that has just been stopped is in, or at the end of, a write that the
 * stop may have cut short: a long one to a pipe or a socket. The pipe of `known_fd` is left out. */
bool group_is_in_long_write(pid_t group, int known_fd);

/* Whether a process of the group has the other end of a TCP socket. */
bool group_is_peer_of(pid_t group, int fd);

/* Returns the sum of the most memory that each of the group's processes has had resident. */
uint64_t group_peak_bytes(pid_t group);

/* Returns the processor time that the group's living processes have used. */
int64_t group_cpu_us(pid_t group);

/* Returns how much more memory can be had, by the machine's count or our control group's. */
uint64_t available_memory_bytes(void);

/* Makes the group's writes fail beyond `size` in any file. UINT64_MAX lifts the limit. */
void group_limit_file_size(pid_t group, uint64_t size);

/* Returns a descriptor that becomes readable when `path` is written to, or -1. */
int watch_for_writes(const char *path);

/* Has the kernel stop `group` in the very call that makes `fd` readable. Group 0 ends that. */
void stop_group_on_input(int fd, pid_t group);

/* Fills a pipe with NUL bytes, without blocking and so that no write can join them. Returns how
 * many it took. */
size_t pipe_fill(int write_fd);

/* Returns the size that the pipe then has, which stays as it was if the system refuses. */
size_t pipe_resize(int fd, size_t size);

size_t pipe_unread_bytes(int read_fd);

/* Returns a path that leads to what a process has open. */
char *descriptor_path(pid_t pid, int fd);

/* Returns the flags with which it was opened, or 0. */
int descriptor_flags(pid_t pid, int fd);

/* Puts a seccomp program on this process, and sends the descriptor that reports its calls over a
 * Unix socket. Safe between fork and exec. */
bool filter_own_calls(GBytes *program, int socket_fd);

/* Returns a descriptor that has been sent already, or -1. */
int receive_descriptor(int socket_fd);

/* Returns the path of the running program, or NULL. */
char *program_path(void);

/* Returns a name for the set of processes whose numbers mean something to this one. */
char *process_namespace(void);

/* Makes this process the parent of any descendant that loses its own. */
void adopt_orphans(void);

/* Returns this process's children, those that have exited too, as pid_t. */
GArray *child_processes(void);

/* Gives this process a number that its descendants inherit, whatever they do to their environment
 * or session. It is kept as the limit on file locks, which Linux does not enforce. */
void set_inherited_number(uint64_t number);

/* Returns the other processes that have that number and have not exited, as pid_t. */
GArray *processes_with_number(uint64_t number);

/* Returns the other processes that were started with `entry`, a NAME=VALUE, as pid_t. To save
 * time, `since` may be a process that none of them is older than; else it is 0. */
GArray *processes_with_variable(const char *entry, pid_t since);
