#include "base/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

size_t socket_unsent_bytes(int fd)
{
    int size = 0;
    return ioctl(fd, SIOCOUTQ, &size) == 0 ? (size_t)size : 0;
}

void socket_stop_pacing(int fd)
{
    static const char always_allowed[] = "reno";
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, always_allowed, sizeof always_allowed - 1);
}

socklen_t abstract_socket_address(const char *name, struct sockaddr_storage *address)
{
    struct sockaddr_un *local = (struct sockaddr_un *)address;
    *local = (struct sockaddr_un){ .sun_family = AF_UNIX };
    g_strlcpy(local->sun_path + 1, name, sizeof local->sun_path - 1);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(local->sun_path + 1));
}

void signal_on_parent_death(pid_t parent, int signal_number)
{
    prctl(PR_SET_PDEATHSIG, signal_number);
    if (getppid() != parent)
        raise(signal_number);
}

bool copy_file_contents(int from_fd, int to_fd)
{
    ssize_t copied = 0;
    do {
        copied = sendfile(to_fd, from_fd, NULL, 1 << 30);
    } while (copied > 0);
    return copied == 0;
}

/* Returns the letter for the state of the process or thread in `folder`, or 'X' if it has gone. */
static char task_state(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "stat", NULL);
    g_autofree char *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    if (!name_end || !name_end[1])
        return 'X';
    return name_end[2];
}

static bool has_thread_in(pid_t pid, const char *states)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        g_autofree char *thread = g_build_filename(folder, name, NULL);
        if (strchr(states, task_state(thread)))
            return true;
    }
    return false;
}

GArray *group_members(pid_t group)
{
    GArray *members = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) processes =
        group > 0 && kill(-group, 0) == 0 ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid > 0 && getpgid(pid) == group && has_thread_in(pid, "RSDTt"))
            g_array_append_val(members, pid);
    }
    return members;
}

bool group_is_asleep(pid_t group)
{
    if (group > 0 && has_thread_in(group, "RD"))
        return false;
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; i < members->len; i++) {
        if (has_thread_in(g_array_index(members, pid_t, i), "RD"))
            return false;
    }
    return true;
}

/* The file holds the call's number and its arguments. A write of up to PIPE_BUF is never split. */
static bool thread_is_in_long_write(const char *folder, const struct stat *known)
{
    g_autofree char *path = g_build_filename(folder, "syscall", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(*text))
        return false;
    unsigned long words[4];
    char *rest = text;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = strtoul(rest, &rest, 0);
    bool is_long = words[0] == SYS_writev || words[0] == SYS_sendmsg ||
                   ((words[0] == SYS_write || words[0] == SYS_sendto) && words[3] > PIPE_BUF);
    g_autofree char *target = g_strdup_printf("%s/fd/%lu", folder, words[1]);
    struct stat file;
    return is_long && stat(target, &file) == 0 &&
           (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) &&
           (file.st_ino != known->st_ino || file.st_dev != known->st_dev);
}

bool group_is_in_long_write(pid_t group, int known_fd)
{
    struct stat known = { 0 };
    fstat(known_fd, &known);
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; i < members->len; i++) {
        g_autofree char *folder =
            g_strdup_printf("/proc/%d/task", g_array_index(members, pid_t, i));
        g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
        for (const char *name; threads && (name = g_dir_read_name(threads));) {
            g_autofree char *thread = g_build_filename(folder, name, NULL);
            if (thread_is_in_long_write(thread, &known))
                return true;
        }
    }
    return false;
}

/* Returns the other end's socket as /proc names it, or NULL. */
static char *peer_socket_name(int fd)
{
    static const char *const tables[] = { "/proc/net/tcp", "/proc/net/tcp6" };
    struct sockaddr_in6 own = { 0 }; /* the larger kind, with the port in the same place */
    struct sockaddr_in6 peer = { 0 };
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof own });
    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer });
    g_autofree char *pattern = g_strdup_printf(":%04X \\w+:%04X 01(?: +\\S+){5} +(\\d+)",
                                               ntohs(peer.sin6_port), ntohs(own.sin6_port));
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *text = NULL;
        g_autoptr(GMatchInfo) match = NULL;
        if (g_file_get_contents(tables[i], &text, NULL, NULL) &&
            g_regex_match(regex, text, 0, &match))
            return g_match_info_expand_references(match, "socket:[\\1]", NULL);
    }
    return NULL;
}

bool group_is_peer_of(pid_t group, int fd)
{
    g_autofree char *wanted = peer_socket_name(fd);
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; wanted && i < members->len; i++) {
        g_autofree char *folder = g_strdup_printf("/proc/%d/fd", g_array_index(members, pid_t, i));
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *path = g_build_filename(folder, name, NULL);
            g_autofree char *target = g_file_read_link(path, NULL);
            if (g_strcmp0(target, wanted) == 0)
                return true;
        }
    }
    return false;
}

/* Returns the number that follows `label` in a file of the kernel's, or 0. */
static uint64_t number_after(const char *label, const char *path, unsigned base)
{
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

uint64_t group_peak_bytes(pid_t group)
{
    uint64_t total = 0;
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; i < members->len; i++) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/status", g_array_index(members, pid_t, i));
        total += number_after("VmHWM:", path, 10) << 10;
    }
    return total;
}

int64_t group_cpu_us(pid_t group)
{
    int64_t total_us = 0;
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; i < members->len; i++) {
        clockid_t clock = 0;
        struct timespec used;
        if (clock_getcpuclockid(g_array_index(members, pid_t, i), &clock) == 0 &&
            clock_gettime(clock, &used) == 0)
            total_us += used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
    }
    return total_us;
}

uint64_t available_memory_bytes(void)
{
    uint64_t machine = number_after("MemAvailable:", "/proc/meminfo", 10) << 10;
    uint64_t limit = number_after("", "/sys/fs/cgroup/memory.max", 10);
    uint64_t used = number_after("anon ", "/sys/fs/cgroup/memory.stat", 10);
    return limit ? MIN(machine, limit - MIN(limit, used)) : machine;
}

void group_limit_file_size(pid_t group, uint64_t size)
{
    g_autoptr(GArray) members = group_members(group);
    for (guint i = 0; i < members->len; i++) {
        pid_t pid = g_array_index(members, pid_t, i);
        struct rlimit limit;
        if (prlimit(pid, RLIMIT_FSIZE, NULL, &limit) != 0)
            continue;
        limit.rlim_cur = MIN(size, limit.rlim_max);
        prlimit(pid, RLIMIT_FSIZE, &limit, NULL);
        /* The signal for a write past the limit would leave a core file. */
        prlimit(pid, RLIMIT_CORE, &(struct rlimit){ 0, 0 }, NULL);
    }
}

int watch_for_writes(const char *path)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0 || inotify_add_watch(fd, path, IN_MODIFY) >= 0)
        return fd;
    close(fd);
    return -1;
}

void stop_group_on_input(int fd, pid_t group)
{
    int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETSIG, SIGSTOP);
    fcntl(fd, F_SETOWN, -group);
    fcntl(fd, F_SETFL, group ? flags | O_ASYNC : flags & ~O_ASYNC);
}

size_t pipe_fill(int write_fd)
{
    static char nul;
    size_t count = 0;
    while (vmsplice(write_fd, &(struct iovec){ &nul, 1 }, 1, SPLICE_F_NONBLOCK) == 1)
        count++;
    return count;
}

size_t pipe_resize(int fd, size_t size)
{
    fcntl(fd, F_SETPIPE_SZ, (int)size);
    return (size_t)fcntl(fd, F_GETPIPE_SZ);
}

size_t pipe_unread_bytes(int read_fd)
{
    int size = 0;
    return ioctl(read_fd, FIONREAD, &size) == 0 ? (size_t)size : 0;
}

char *descriptor_path(pid_t pid, int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", pid, fd);
}

int descriptor_flags(pid_t pid, int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", pid, fd);
    return (int)number_after("flags:", path, 8);
}

/* A message that carries one descriptor. */
union descriptor_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool filter_own_calls(GBytes *program, int socket_fd)
{
    /* From Linux 5.19 on, no signal interrupts a call that has been reported. */
    enum { WAIT_KILLABLE_RECV = 1 << 5 };
    gsize size = 0;
    struct sock_fprog filter = { .filter = (struct sock_filter *)g_bytes_get_data(program, &size) };
    filter.len = (unsigned short)(size / sizeof(struct sock_filter));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int fd = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                          SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV, &filter);
    if (fd < 0 && errno == EINVAL)
        fd = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                          &filter);
    union descriptor_message control = { .space = { 0 } };
    control.header = (struct cmsghdr){ CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS };
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    const struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof control };
    return fd >= 0 && sendmsg(socket_fd, &message, 0) == 0;
}

int receive_descriptor(int socket_fd)
{
    int fd = -1;
    union descriptor_message control;
    struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof control };
    if (recvmsg(socket_fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 0 &&
        CMSG_FIRSTHDR(&message))
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

char *program_path(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

char *process_namespace(void)
{
    g_autofree char *link = g_file_read_link("/proc/self/ns/pid", NULL);
    return g_strjoin("-", g_get_host_name(), link, NULL);
}

void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Returns the lowest id that a process younger than `first` can have. Ids are given out in rising
 * order until they wrap around, and loadavg ends with the last one. */
static pid_t lowest_id_since(pid_t first)
{
    g_autofree char *text = NULL;
    const char *last =
        g_file_get_contents("/proc/loadavg", &text, NULL, NULL) ? strrchr(text, ' ') : NULL;
    return last && strtol(last, NULL, 10) >= first ? MAX(first, 1) : 1;
}

/* Returns the other processes whose file of this name under /proc passes the test. It may skip
 * those that are older than `since`. */
static GArray *find_processes(pid_t since, const char *file,
                              bool (*passes)(const char *text, size_t size, const char *wanted),
                              const char *wanted)
{
    GArray *found = g_array_new(false, false, sizeof(pid_t));
    pid_t lowest = lowest_id_since(since);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid < lowest || pid == getpid())
            continue;
        g_autofree char *path = g_build_filename("/proc", name, file, NULL);
        g_autofree char *text = NULL;
        gsize size = 0;
        if (g_file_get_contents(path, &text, &size, NULL) && passes(text, size, wanted))
            g_array_append_val(found, pid);
    }
    return found;
}

static bool has_line(const char *text, size_t size G_GNUC_UNUSED, const char *line)
{
    return strstr(text, line) != NULL;
}

GArray *child_processes(void)
{
    g_autofree char *line = g_strdup_printf("\nPPid:\t%d\n", getpid());
    return find_processes(0, "status", has_line, line);
}

void set_inherited_number(uint64_t number)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_LOCKS, &limit);
    limit.rlim_cur = number;
    setrlimit(RLIMIT_LOCKS, &limit);
}

GArray *processes_with_number(uint64_t number)
{
    g_autofree char *line =
        g_strdup_printf("\n%-25s %" G_GUINT64_FORMAT " ", "Max file locks", number);
    GArray *found = find_processes(0, "limits", has_line, line);
    for (guint i = found->len; i-- > 0;) {
        if (!has_thread_in(g_array_index(found, pid_t, i), "RSDTt"))
            g_array_remove_index_fast(found, i);
    }
    return found;
}

static bool has_entry(const char *text, size_t size, const char *entry)
{
    for (const char *at = text; at < text + size; at += strlen(at) + 1) {
        if (strcmp(at, entry) == 0)
            return true;
    }
    return false;
}

GArray *processes_with_variable(const char *entry, pid_t since)
{
    return find_processes(since, "environ", has_entry, entry);
}
