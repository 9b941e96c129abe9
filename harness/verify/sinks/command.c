/* The command sink: any service whose contents a command can print. If the consumer reaches it
 * through us, what it sends and what it is answered can be held, as plain bytes. */
#include "harness/verify/sinks/sink.h"
#include "harness/verify/stage/hook.h"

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

static void on_client_bytes(void *context, size_t size G_GNUC_UNUSED)
{
    struct command_sink *command = context;
    command->has_news = true;
    ledger_note_activity(command->sink.ledger);
}

/* Bytes do not say where a delivery ends, so the first that come are taken for one. */
static void arm(struct sink *sink)
{
    struct command_sink *command = (struct command_sink *)sink;
    if (!command->proxy)
        return;
    command->stalled = sink->snare == SNARE_TRAP ? SIDE_SERVER : SIDE_CLIENT;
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

static void tend(struct sink *sink)
{
    struct command_sink *command = (struct command_sink *)sink;
    if (!command->proxy)
        return;
    if (sink->snare != SNARE_NONE)
        sink->is_sprung = traffic(command)->received[command->stalled] > command->held_from;
    else if (sink->settings->sink_delay_us)
        delay_replies(command);
}

static bool read_all(struct sink *sink, GError **error)
{
    g_autoptr(GBytes) output = hook_run(sink->handout, "sink-read", false, error);
    if (!output)
        return false;
    ledger_forget_deliveries(sink->ledger);
    sink_record(sink, span_of_bytes(output));
    return true;
}

static bool open_sink(struct sink *sink, GError **error)
{
    struct command_sink *command = (struct command_sink *)sink;
    handout_set(sink->handout, "sink", handout_get(sink->handout, "trial"));
    sink->hint =
        g_strdup("The command of --sink-read has to print all that it delivered to {sink}.");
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
    handout_set(sink->handout, "sink_address", advertised);
    sink->abilities = CAN_HOLD | CAN_STALL | CAN_TRAP | CAN_CUT;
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
    .size = sizeof(struct command_sink),
    .is_polled = true,
    .sees_only_bytes = true,
    .check = check,
    .open = open_sink,
    .close = close_sink,
    .read = read_all,
    .tend = tend,
    .arm = arm,
    .release = release,
};
