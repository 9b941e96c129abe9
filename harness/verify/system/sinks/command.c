/* The command sink: any service whose contents a command can print. If the consumer reaches it
 * through us, what it sends and what it is answered can be held, as plain bytes. */
#include "harness/verify/system/hook.h"
#include "harness/verify/system/sinks/sink.h"

struct command_sink {
    struct sink sink;
    struct rule_set *rules;
    struct proxy *proxy; /* NULL without --sink-upstream */
    uint64_t held_from;  /* the bytes received from the stalled side when the stall began */
    enum side stalled;
    bool has_news;
    int64_t resume_us; /* the end of a stall for --sink-delay, or 0 */
};

static const struct traffic *traffic(const struct command_sink *command)
{
    return &proxy_pool(command->proxy)->traffic;
}

static void on_client_bytes(void *data, size_t size G_GNUC_UNUSED)
{
    struct command_sink *command = data;
    command->has_news = true;
    recorder_note_activity(command->sink.recorder);
}

/* Bytes do not say where a delivery ends, so the first that come are taken for one. */
static void set_breakpoint(struct sink *sink)
{
    struct command_sink *command = (struct command_sink *)sink;
    if (!command->proxy)
        return;
    command->stalled = sink->action == SINK_STOPS_AFTER ? SIDE_SERVER : SIDE_CLIENT;
    command->held_from = traffic(command)->received[command->stalled];
    command->resume_us = 0;
    proxy_stall(command->proxy, side_opposite(command->stalled), false);
    proxy_stall(command->proxy, command->stalled, true);
}

static void release(struct sink *sink, bool finishes)
{
    struct command_sink *command = (struct command_sink *)sink;
    if (!command->proxy)
        return;
    if (!finishes)
        proxy_cut(command->proxy, FAREWELL_RST);
    proxy_stall(command->proxy, command->stalled, false);
}

static void delay_replies(struct command_sink *command)
{
    if (command->resume_us && g_get_monotonic_time() >= command->resume_us) {
        command->resume_us = 0;
        proxy_stall(command->proxy, SIDE_SERVER, false);
    } else if (!command->resume_us && command->has_news) {
        command->resume_us = deadline_in(command->sink.settings->sink_delay_us);
        proxy_stall(command->proxy, SIDE_SERVER, true);
    }
    command->has_news = false;
}

static void poll_sink(struct sink *sink)
{
    struct command_sink *command = (struct command_sink *)sink;
    if (!command->proxy)
        return;
    if (sink->action != SINK_PASSES &&
        traffic(command)->received[command->stalled] > command->held_from)
        sink_hit(sink);
    else if (sink->action == SINK_PASSES && sink->settings->sink_delay_us)
        delay_replies(command);
}

static bool read_all(struct sink *sink, GError **error)
{
    g_autoptr(GBytes) output = hook_run(sink->env, "sink-read", false, error);
    if (!output)
        return false;
    sink_record_contents(sink, sink_append_tokens(sink, NULL, span_of_bytes(output)));
    return true;
}

static unsigned abilities(const struct sink *sink)
{
    return sink->settings->sink_upstream ? CAN_HOLD | CAN_STALL | CAN_STOP_AFTER | CAN_CUT : 0;
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct command_sink *command = (struct command_sink *)sink;
    consumer_env_set(sink->env, "sink", consumer_env_get(sink->env, "trial"));
    if (!sink->settings->sink_upstream)
        return true;
    g_auto(Address) upstream = { 0 };
    address_parse(&upstream, sink->settings->sink_upstream, "127.0.0.1", NULL);
    command->rules = rule_set_new(0);
    command->proxy = proxy_new(sink->loop->base, &upstream, command->rules, silent_journal());
    proxy_set_plain(command->proxy, true);
    proxy_on_client_bytes(command->proxy, on_client_bytes, command);
    struct address address = { (char *)sink->settings->listen, 0 };
    if (!proxy_listen(command->proxy, &address, error))
        return false;
    g_autofree char *advertised = sink_advertise(sink, address.port);
    consumer_env_set(sink->env, "sink_address", advertised);
    return true;
}

static void close_sink(struct sink *sink)
{
    struct command_sink *command = (struct command_sink *)sink;
    proxy_free(command->proxy);
    rule_set_free(command->rules);
}

static bool check(const struct settings *settings, GError **error)
{
    if (!settings->sink_read)
        return settings_reject(settings, "sink", error,
                               "the command sink needs --sink-read, to print what it holds");
    if (settings->sink_delay_us && !settings->sink_upstream)
        return settings_reject(settings, "sink-delay", error,
                               "the command sink can be slowed only through --sink-upstream");
    return true;
}

const struct sink_kind sink_command = {
    .name = "command",
    .hint = "The command of --sink-read has to print all that it delivered to {sink}.",
    .size = sizeof(struct command_sink),
    .is_polled = true,
    .may_hold_rows = true,
    .check = check,
    .abilities = abilities,
    .open = open_sink,
    .close = close_sink,
    .read = read_all,
    .poll = poll_sink,
    .set = set_breakpoint,
    .release = release,
};
