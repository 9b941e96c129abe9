#include "cli/proxy_ready.h"

#include "decoder/events/json_writer.h"
#include "harness/clients/login.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Nobody can connect to "every interface". The host is borrowed. */
static struct address reachable(const struct address *address)
{
    if (!host_is_wildcard(address->host))
        return *address;
    return (struct address){ strchr(address->host, ':') ? "::1" : "127.0.0.1", address->port };
}

static char *uri_of(const char *scheme, const struct address *address)
{
    const struct address place = reachable(address);
    g_autofree char *text = address_format(&place);
    return g_strconcat(scheme, "://", text, NULL);
}

char *ready_dsn(const struct readiness *readiness)
{
    if (!readiness->publisher)
        return uri_of("postgresql", readiness->listen);
    struct login login = server_login(readiness->publisher);
    login.host = reachable(readiness->listen).host;
    login.port = readiness->listen->port;
    return login_uri(&login, "");
}

static void put_publisher(GString *out, const struct server *publisher)
{
    const struct login login = server_login(publisher);
    g_autofree char *dsn = login_uri(&login, "");
    json_put_text(out, "user", login.user);
    json_put_text(out, "password", login.password);
    json_put_text(out, "database", login.database);
    json_put_text(out, "publisher_dsn", dsn);
    json_put_text(out, "publisher_log", publisher->log->path);
    json_put_text(out, "postgres", publisher->source->version);
}

static GString *build_line(const struct readiness *readiness)
{
    GString *out = g_string_new("{");
    g_autofree char *dsn = readiness->listen ? ready_dsn(readiness) : NULL;
    g_autofree char *control = readiness->control ? uri_of("http", readiness->control) : NULL;
    json_put_text(out, "dsn", dsn);
    json_put_text(out, "control", control);
    if (readiness->listen) {
        json_put_text(out, "host", reachable(readiness->listen).host);
        json_put_count(out, "port", readiness->listen->port);
    }
    if (readiness->publisher)
        put_publisher(out, readiness->publisher);
    json_put_count(out, "pid", (uint64_t)getpid());
    return g_string_append(out, "}\n");
}

/* Anything else, such as a pipe or /dev/stdout, has to stay what it is. */
static bool is_replaceable(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

struct opening {
    const char *path;
    int fd;
    int failure;
};

/* A blocking open of a pipe without a reader would outlast a signal. */
static bool has_opened_or_failed(void *context)
{
    struct opening *opening = context;
    opening->fd = strcmp(opening->path, "-") == 0
                      ? dup(STDOUT_FILENO)
                      : open(opening->path, O_WRONLY | O_TRUNC | O_NONBLOCK | O_CLOEXEC);
    opening->failure = errno;
    struct stat status;
    return opening->fd >= 0 || errno != ENXIO || stat(opening->path, &status) != 0 ||
           !S_ISFIFO(status.st_mode);
}

static bool write_in_place(const char *path, const GString *line, struct loop *loop, GError **error)
{
    struct opening opening = { path, -1, 0 };
    if (!loop_poll(loop, has_opened_or_failed, &opening, NEVER))
        return true; /* a signal has come, so the proxy is about to end */
    if (opening.fd < 0)
        return bad_input(error, "--ready: cannot open %s: %s", path, g_strerror(opening.failure));
    bool is_written = write(opening.fd, line->str, line->len) == (ssize_t)line->len ||
                      no_verdict(error, "--ready: cannot write %s: %s", path, g_strerror(errno));
    close(opening.fd);
    return is_written;
}

bool ready_write(const char *path, const struct readiness *readiness, struct loop *loop,
                 GError **error)
{
    g_autoptr(GString) line = build_line(readiness);
    if (!is_replaceable(path))
        return write_in_place(path, line, loop, error);
    /* The new file would otherwise keep an old one's permissions. */
    unlink(path);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, line->str, (gssize)line->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, &cause) ||
           bad_input(error, "--ready: cannot write %s: %s", path, cause->message);
}

void ready_remove(const char *path)
{
    if (is_replaceable(path))
        unlink(path);
}
