/* Servers in containers, on a network where each can reach only us.
 *
 * A container only sleeps, with the workspace mounted at the same path, and programs are run in it
 * by docker exec. So data folders, settings and logs are handled as for local servers, and a
 * container outlasts its server's restarts. It holds no data, so the next server can have it. */
#include "harness/servers/docker/engine.h"
#include "harness/servers/kind.h"

#include "base/strv.h"
#include "decoder/wire/command.h"
#include "harness/system/files.h"
#include "harness/system/ports.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENGINE_ADVICE                                                                              \
    "--docker needs an engine on this machine that runs as root. Elsewhere, run walfault in its "  \
    "image that includes PostgreSQL."

static const char *const default_images[] = { "postgres", "walfault-postgres", NULL };

struct network {
    char *name;
    char *label_option;
    char *passwd; /* a file that gives our account a name, which initdb insists on */
};

struct container {
    char *token; /* the file that stands for it while it is idle; it holds its address */
    char *name;
};

static bool check_engine(const struct loop *loop, GError **error)
{
    g_autofree char *docker = g_find_program_in_path("docker");
    if (!docker)
        return no_verdict(error, "--docker needs the docker command, which is not on the PATH; "
                                 "install Docker, or leave the flag out to use local servers");
    g_autofree char *version = ENGINE_ASK(loop, error, "version", "--format={{.Server.Version}}");
    if (!version)
        error_append(error, "\nStart the Docker daemon, and check that `docker ps` works for this "
                            "user; or leave --docker out to use local servers.");
    return version != NULL;
}

static bool add_image(struct source_set *set, const char *wanted, GError **error)
{
    const char *const *names = *wanted ? (const char *[]){ wanted, NULL } : default_images;
    for (const char *const *name = names; *name; name++) {
        char *id = ENGINE_ASK(set->loop, NULL, "image", "inspect", "--format={{.Id}}", "--", *name);
        if (id) {
            source_add(set, set->sources, *name)->identity = id;
            return true;
        }
    }
    return no_verdict(error,
                      "Docker has no image %s; get it with `docker pull %s`, or without a registry "
                      "build a stand-in with docker/build-postgres",
                      names[0], names[0]);
}

static bool write_passwd(const struct workspace *workspace, const char *path, GError **error)
{
    g_autofree char *text = g_strdup_printf("root:x:0:0::/:/bin/sh\npostgres:x:%u:%u::/:/bin/sh\n",
                                            workspace->account.uid, workspace->account.gid);
    return write_private_file(path, text, &workspace->account, error);
}

/* Podman cannot keep a network's containers apart. Each server's pg_hba.conf still does. */
static bool add_network(const struct loop *loop, const struct network *network, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *id =
        ENGINE_ASK(loop, &cause, "network", "create", "--internal", network->label_option,
                   "--opt=com.docker.network.bridge.enable_icc=false", network->name);
    if (!id && strstr(cause->message, "enable_icc"))
        id = ENGINE_ASK(loop, error, "network", "create", "--internal", network->label_option,
                        network->name);
    else if (!id)
        g_propagate_error(error, g_steal_pointer(&cause));
    return id != NULL;
}

/* Docker and Podman lay the description out differently, so no one template suits both. */
static char *find_gateway(const struct loop *loop, const struct network *network, GError **error)
{
    g_autofree char *description = ENGINE_ASK(loop, error, "network", "inspect", network->name);
    if (!description)
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new("\"[Gg]ateway\": *\"([0-9.]+)\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(regex, description, 0, &match))
        return g_match_info_fetch(match, 1);
    set_error(error, STATUS_NO_VERDICT,
              "the network %s has no IPv4 gateway, where the proxy would listen\n" ENGINE_ADVICE,
              network->name);
    return NULL;
}

static bool create_network(struct source_set *set, GError **error)
{
    struct network *network = set->state = g_new(struct network, 1);
    *network = (struct network){
        .name = g_strdup_printf("walfault-%08x", g_random_int()),
        .label_option = engine_label_option(),
        .passwd = g_build_filename(set->workspace->path, "passwd", NULL),
    };
    engine_sweep(set->loop, NULL);
    g_autofree char *gateway =
        add_network(set->loop, network, error) ? find_gateway(set->loop, network, error) : NULL;
    for (guint i = 0; gateway && i < set->sources->len; i++) {
        struct source *source = set->sources->pdata[i];
        g_free(source->proxy_host);
        source->proxy_host = g_strdup(gateway);
    }
    return gateway && write_passwd(set->workspace, network->passwd, error);
}

static bool open_images(struct source_set *set, const struct source_request *request,
                        GError **error)
{
    if (!check_engine(set->loop, error))
        return false;
    for (char **image = request->images; *image; image++) {
        if (!add_image(set, *image, error))
            return false;
    }
    return create_network(set, error);
}

static bool close_network(struct source_set *set, GError **error)
{
    struct network *network = set->state;
    g_free(network->name);
    g_free(network->label_option);
    g_free(network->passwd);
    g_free(network);
    return engine_sweep(set->loop, error);
}

/* The option's fields are read as CSV. */
static char *mount_option(const char *from, const char *to)
{
    g_autofree char *source = g_strconcat("source=", from, NULL);
    g_autofree char *target = g_strconcat("target=", to, NULL);
    GString *option = g_string_new("--mount=type=bind,");
    append_quoted(option, source, '"');
    append_quoted(g_string_append_c(option, ','), target, '"');
    return g_string_free(option, false);
}

/* Returns its address. */
static char *run_container(const struct server *server, const char *name, GError **error)
{
    const struct network *network = server->source->set->state;
    const struct workspace *workspace = server->source->workspace;
    g_autofree char *user =
        g_strdup_printf("%u:%u", workspace->account.uid, workspace->account.gid);
    g_autofree char *files = mount_option(workspace->path, workspace->path);
    g_autofree char *passwd = mount_option(network->passwd, "/etc/passwd");
    g_autofree char *id =
        ENGINE_ASK(server->loop, error, "run", "--detach", "--name", name, network->label_option,
                   "--network", network->name, "--user", user, "--userns=host", "--cap-drop=ALL",
                   "--security-opt=no-new-privileges", "--security-opt=label=disable",
                   "--no-healthcheck", "--stop-signal=SIGKILL", files, passwd, "--entrypoint=sleep",
                   server->source->identity, "2147483647");
    if (!id && error && strstr((*error)->message, workspace->path))
        error_append(error,
                     "\nThe engine cannot see that folder. Docker from a snap has a /tmp of its "
                     "own, so set TMPDIR to a folder in your home.\n" ENGINE_ADVICE);
    return id ? ENGINE_ASK(server->loop, error, "inspect",
                           "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", id)
              : NULL;
}

/* Whoever removes a token has the container. */
static char *take_idle(const char *pool, char **address)
{
    g_autoptr(GPtrArray) tokens = list_directory(pool, NULL);
    for (guint i = 0; tokens && i < tokens->len; i++) {
        g_autofree char *text = g_file_read_link(tokens->pdata[i], NULL);
        if (text && unlink(tokens->pdata[i]) == 0) {
            *address = g_steal_pointer(&text);
            return g_path_get_basename(tokens->pdata[i]);
        }
    }
    return NULL;
}

static bool claim_container(struct server *server, const struct server_plan *plan G_GNUC_UNUSED,
                            GError **error)
{
    const struct source *source = server->source;
    g_autofree char *pool =
        g_strdup_printf("%s/idle-%s", source->workspace->path, source->identity);
    mkdir(pool, S_IRWXU);
    g_autofree char *name = take_idle(pool, &server->host);
    if (!name) {
        name = g_strdup_printf("%s-%08x", ((struct network *)source->set->state)->name,
                               g_random_int());
        if (!(server->host = run_container(server, name, error)))
            return false;
    }
    struct container *container = server->state = g_new(struct container, 1);
    container->token = g_build_filename(pool, name, NULL);
    container->name = g_steal_pointer(&name);
    server->port = 5432;
    return true;
}

/* If the server did not end by itself, something may still run there. The container is then left
 * unused until the end. */
static void release_container(struct server *server)
{
    struct container *container = server->state;
    if (server->process.wait_status == 0)
        (void)!symlink(server->host, container->token);
    g_free(container->token);
    g_free(container->name);
    g_free(container);
}

/* docker exec passes on no signals, so their numbers come on stdin. Its end means that we are gone.
 * The log is written directly, so that a line is there as soon as the server has written it. */
static const char supervisor[] = "exec 3<&0 </dev/null >>\"$1\" 2>&1; orphan=$2; shift 2\n"
                                 "(while read -r signal; do kill -\"$signal\" $$; done; kill "
                                 "-\"$orphan\" $$) <&3 2>/dev/null &\n"
                                 "exec \"$@\" 3<&-";

static bool start(const struct server *server, const struct server_program *program,
                  struct process *process, GError **error)
{
    const struct account *account = &server->source->workspace->account;
    if (fchown(program->log->fd, account->uid, (gid_t)-1) != 0)
        return no_verdict(error, "cannot hand over %s: %s", program->log->path, g_strerror(errno));
    g_autofree char *orphan_signal = g_strdup_printf("%d", program->orphan_signal);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    STRV_ADD(builder, "docker", "exec", "--interactive", "--workdir", program->directory);
    /* Values go by way of the environment, which other users cannot see. */
    for (const char *const *variable = program->variables; *variable; variable += 2)
        STRV_ADD(builder, "--env", *variable);
    STRV_ADD(builder, ((struct container *)server->state)->name, "sh", "-c", supervisor, "sh",
             program->log->path, orphan_signal);
    strv_add_all(builder, program->arguments);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(GStrv) environment = environment_with(program->variables);
    const struct launch launch = {
        .arguments = (const char *const *)arguments,
        .environment = environment,
        .stdout_fd = program->log->fd,
        .stderr_fd = program->log->fd,
        .orphan_signal = SIGKILL,
        .reads_signals = true,
    };
    return process_start(process, &launch, error);
}

static bool is_reached(const struct server *server, int listener, GError **error)
{
    g_autofree char *port = g_strdup_printf("%u", socket_port(listener));
    const struct server_program program = {
        .arguments =
            (const char *[]){ "pg_isready", "-h", server->source->proxy_host, "-p", port, NULL },
        .directory = server->source->workspace->path,
        .variables = (const char *[]){ NULL },
        .log = server->log,
        .orphan_signal = SIGKILL,
    };
    struct process process;
    if (!start(server, &program, &process, error))
        return false;
    bool reached = loop_wait_for_fd(server->loop, listener, EV_READ, deadline_in(SECONDS(30)));
    process_stop(&process, server->loop, SIGKILL);
    return reached ||
           no_verdict(error,
                      "containers cannot connect to this machine at %s, where the proxy has to "
                      "listen; let its firewall accept connections from Docker's networks",
                      server->source->proxy_host);
}

/* A subscriber that cannot reach the proxy would look like a failure of replication. */
static bool check_way_back(struct server *server, GError **error)
{
    int listener = reserve_port(server->source->proxy_host);
    if (listener < 0 || listen(listener, 1) != 0)
        return no_verdict(
            error, "cannot listen on %s, the gateway of Docker's network: %s\n" ENGINE_ADVICE,
            server->source->proxy_host, g_strerror(errno));
    bool reached = is_reached(server, listener, error);
    close(listener);
    return reached;
}

const struct source_kind kind_docker = {
    .open = open_images,
    .close = close_network,
    .claim = claim_container,
    .release = release_container,
    .start = start,
    .check = check_way_back,
};
