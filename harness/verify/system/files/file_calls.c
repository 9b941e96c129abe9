#include "harness/verify/system/files/file_calls.h"

#include "base/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* The first level of libseccomp at which the kernel lets a reported call go on. */
enum { API_LEVEL_MIN = 6, NO_FD = -1, EXIT_CANNOT_EXEC = 127 };

static const struct call {
    const char *name;
    enum place place;
    int fd_argument;
    unsigned flags_argument; /* if it is not 0, the call counts only with O_TRUNC in there */
} known_calls[] = {
    { "write", PLACE_WRITE, .fd_argument = 0 },
    { "writev", PLACE_WRITE, .fd_argument = 0 },
    { "pwrite64", PLACE_WRITE, .fd_argument = 0 },
    { "pwritev", PLACE_WRITE, .fd_argument = 0 },
    { "pwritev2", PLACE_WRITE, .fd_argument = 0 },
    { "sendfile", PLACE_WRITE, .fd_argument = 0 },
    { "fallocate", PLACE_WRITE, .fd_argument = 0 },
    { "copy_file_range", PLACE_WRITE, .fd_argument = 2 },
    { "ftruncate", PLACE_TRUNCATE, .fd_argument = 0 },
    { "truncate", PLACE_TRUNCATE, .fd_argument = NO_FD },
    { "creat", PLACE_TRUNCATE, .fd_argument = NO_FD },
    { "open", PLACE_TRUNCATE, NO_FD, 1 },
    { "openat", PLACE_TRUNCATE, NO_FD, 2 },
    { "rename", PLACE_RENAME, .fd_argument = NO_FD },
    { "renameat", PLACE_RENAME, .fd_argument = NO_FD },
    { "renameat2", PLACE_RENAME, .fd_argument = NO_FD },
    { "unlink", PLACE_UNLINK, .fd_argument = NO_FD },
    { "unlinkat", PLACE_UNLINK, .fd_argument = NO_FD },
    { "fsync", PLACE_SYNC, .fd_argument = 0 },
    { "fdatasync", PLACE_SYNC, .fd_argument = 0 },
    { "msync", PLACE_SYNC, .fd_argument = NO_FD },
    { "syncfs", PLACE_SYNC, .fd_argument = NO_FD },
    { "sync", PLACE_SYNC, .fd_argument = NO_FD },
    { 0 },
};

const char *file_calls_obstacle(void)
{
    return seccomp_api_get() < API_LEVEL_MIN ? "the kernel does not report calls by seccomp" : NULL;
}

static GBytes *export_filter(scmp_filter_ctx filter)
{
    FILE *file = tmpfile();
    g_autoptr(GMappedFile) mapped = file && seccomp_export_bpf(filter, fileno(file)) == 0
                                        ? g_mapped_file_new_from_fd(fileno(file), false, NULL)
                                        : NULL;
    if (file)
        fclose(file);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

/* io_uring would hide every call. A program that is refused it falls back on the usual ones. */
static GBytes *build_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0);
    for (const struct call *call = known_calls; call->name; call++) {
        const struct scmp_arg_cmp truncates = { call->flags_argument, SCMP_CMP_MASKED_EQ, O_TRUNC,
                                                O_TRUNC };
        seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(call->name),
                               call->flags_argument > 0, &truncates);
    }
    GBytes *program = export_filter(filter);
    seccomp_release(filter);
    return program;
}

struct file_calls *file_calls_new(struct loop *loop, struct recorder *recorder, const char *folder,
                                  GError **error)
{
    struct file_calls calls = { loop, recorder, realpath(folder, NULL), .filter = build_filter() };
    if (calls.folder && calls.filter &&
        socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, calls.sockets) == 0) {
        calls.synced = synced_files_new(calls.folder);
        return g_memdup2(&calls, sizeof calls);
    }
    set_error(error, STATUS_NO_VERDICT, "cannot watch the consumer's files: %s", g_strerror(errno));
    g_bytes_unref(calls.filter);
    free(calls.folder);
    return NULL;
}

static void stop_listening(struct file_calls *calls)
{
    int fd = calls->readable ? event_get_fd(calls->readable) : -1;
    g_clear_pointer(&calls->readable, event_free);
    if (fd >= 0)
        close(fd);
}

void file_calls_free(struct file_calls *calls)
{
    if (!calls)
        return;
    stop_listening(calls);
    close(calls->sockets[0]);
    close(calls->sockets[1]);
    synced_files_free(calls->synced);
    g_bytes_unref(calls->filter);
    free(calls->folder);
    g_free(calls);
}

/* Returns whether the call is the one at the breakpoint, or follows it. */
static bool count_call(struct file_calls *calls, const struct call *call, const char *path,
                       const char *name)
{
    if (calls->is_set && !calls->is_hit) {
        calls->is_hit = call->place == calls->place && calls->countdown && !--calls->countdown;
        RECORD(calls->recorder, FACT_STEP, .place = call->place, .name = name,
               .value = path && synced_files_is_emptied(calls->synced, path));
    }
    return calls->is_hit && (!calls->failure || call->place == calls->place);
}

static void note_effect(const struct file_calls *calls, const struct call *call,
                        const struct seccomp_notif *request, const char *path)
{
    if (call->place == PLACE_SYNC) {
        synced_files_note_sync(calls->synced, path);
    } else if (path) {
        bool asks_sync =
            g_str_equal(call->name, "pwritev2") && (request->data.args[5] & (RWF_DSYNC | RWF_SYNC));
        int flags =
            descriptor_flags((pid_t)request->pid, (int)request->data.args[call->fd_argument]);
        synced_files_note_write(calls->synced, path, asks_sync || (flags & O_DSYNC));
    }
}

/* Returns 0 to let it go on, an errno to make it fail, or -1 to hold it. */
static int take_call(struct file_calls *calls, const struct seccomp_notif *request)
{
    const struct call *call = known_calls;
    while (call->name && seccomp_syscall_resolve_name(call->name) != request->data.nr)
        call++;
    g_assert(call->name);
    g_autofree char *path =
        call->fd_argument == NO_FD
            ? NULL
            : descriptor_path((pid_t)request->pid, (int)request->data.args[call->fd_argument]);
    g_autofree char *target = path ? g_file_read_link(path, NULL) : NULL;
    if (path && !(target && g_str_has_prefix(target, calls->folder)))
        return 0;
    if (count_call(calls, call, path, target ? strrchr(target, '/') + 1 : NULL))
        return calls->failure ? calls->failure : -1;
    note_effect(calls, call, request, path);
    return 0;
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct pollfd state = { fd, .events = POLLIN };
    struct seccomp_notif *request = NULL;
    struct seccomp_notif_resp *response = NULL;
    poll(&state, 1, 0);
    if (state.revents & POLLHUP)
        stop_listening(data);
    if (state.revents != POLLIN || seccomp_notify_alloc(&request, &response) != 0)
        return;
    int failure = seccomp_notify_receive(fd, request) == 0 ? take_call(data, request) : -1;
    *response =
        (struct seccomp_notif_resp){ request->id, .error = -failure,
                                     .flags = failure ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE };
    if (failure >= 0)
        seccomp_notify_respond(fd, response);
    seccomp_notify_free(request, response);
}

/* It runs in the child, and ends with the exec. GLib would report a failed exec by a write, which
 * the filter would hold while we wait for that report. */
static void exec_with_filter(const struct launch *launch)
{
    const struct file_calls *calls = launch->data;
    if (filter_own_calls(calls->filter, calls->sockets[1]))
        execvpe(launch->arguments[0], (char *const *)launch->arguments, launch->environment);
    _exit(EXIT_CANNOT_EXEC);
}

bool file_calls_start(struct file_calls *calls, struct process *process, struct launch launch,
                      GError **error)
{
    stop_listening(calls);
    synced_files_begin(calls->synced);
    launch.exec = exec_with_filter;
    launch.data = calls;
    if (!process_start(process, &launch, error))
        return false;
    int fd = receive_descriptor(calls->sockets[0]);
    if (fd < 0) {
        loop_wait_regardless(calls->loop, process_has_exited, process, NEVER);
        return no_verdict(error, "the kernel refused a seccomp filter");
    }
    calls->readable = event_new(calls->loop->base, fd, EV_READ | EV_PERSIST, on_readable, calls);
    event_add(calls->readable, NULL);
    return true;
}

void file_calls_set_breakpoint(struct file_calls *calls, enum place place, unsigned nth,
                               int failure)
{
    calls->is_set = true;
    calls->place = place;
    calls->countdown = nth;
    calls->failure = failure;
}

void file_calls_release(struct file_calls *calls)
{
    if (calls)
        calls->is_set = calls->is_hit = false;
}
