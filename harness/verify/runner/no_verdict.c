/* The error for a consumer that got nowhere: how far it came, what it did, and what to try. */
#include "base/text.h"

#include "base/secrets.h"
#include "base/units.h"
#include "harness/verify/runner/runner.h"

enum { EXITS_SHOWN_MAX = 6 };

/* The first row that fits the server's last error is taken. */
static const struct {
    const char *sqlstate;
    const char *pattern;
    const char *hint;
} hints[] = {
    { "42704", "slot", "Name its slot with --slot, or give --own-slot if it creates it." },
    { "42704", "publication", "Name its publication with --publication." },
    { "42710", "slot", "If it creates its own slot, give --own-slot or --no-copy." },
    { "42P01", "", "If it needs tables of its own, give --schema and --workload." },
    { "3D000", "", "The database's name is {database}." },
    { "28P01", "", "The user and the password are {user} and {password}, or in {dsn}." },
    { "28000", "", "The user and the password are {user} and {password}, or in {dsn}." },
    { NULL, "option|proto_version|output plugin",
      "The slot may be of another plugin than it expects; name that with --plugin." },
};

static void append_how_far(const struct runner *runner, const struct state *state, GString *out)
{
    const struct sink_kind *sink = runner->sink->kind;
    if (runner->source->other_slot && !state->counts[FACT_STREAM])
        g_string_append_printf(
            out,
            "the consumer streams the slot \"%s\", not the one in WALFAULT_SLOT\n"
            "Name its slot with --slot, or give --own-slot if it creates it.\n",
            runner->source->other_slot);
    else if (!state->counts[FACT_CONNECTED])
        g_string_append(out, "the consumer never connected\n"
                             "It has to connect to WALFAULT_DSN, or to {dsn} in its arguments.\n");
    else if (!state->counts[FACT_STREAM])
        g_string_append(out, "the consumer connected, but never started a replication stream and "
                             "never polled its slot\n");
    else if (runner_run_never_ends(runner))
        g_string_append(out, "the batch job did not exit\n"
                             "If it is meant to keep running, leave out --batch.\n");
    else if (!state->sendings)
        g_string_append(out, "nothing that holds a token was sent to the consumer\n"
                             "Does it ask for other tables, or start from a later position? "
                             "Give its tables with --schema and --workload.\n");
    else
        g_string_append_printf(out, "nothing that the consumer was sent reached the %s sink\n%s\n",
                               sink->name, sink->hint);
}

static void append_exits(const struct runner *runner, const struct state *state, GString *out)
{
    unsigned shown = 0;
    const struct fact *before = NULL;
    for (guint i = 0; i < state->last[FACT_EXITED] && shown < EXITS_SHOWN_MAX; i++) {
        const struct fact *exit = history_fact(state->history, i);
        if (exit->kind != FACT_EXITED || (before && before->value == exit->value))
            continue;
        g_autofree char *how = describe_wait_status((int)exit->value);
        if (!shown++)
            g_string_append_printf(out, "It was started %u time%s, and %s",
                                   state->counts[FACT_STARTED], plural(state->counts[FACT_STARTED]),
                                   how);
        else
            g_string_append_printf(out, ", then %s", how);
        before = exit;
    }
    if (shown)
        g_string_append(out, ".\n");
    else
        g_string_append_printf(out, "It was given %s, which --patience changes.%s\n",
                               duration_text(runner->settings->patience_us).text,
                               state->sendings && !state->terms->is_batch
                                   ? "\nIf it delivers only once it has been idle, give --batch."
                                   : "");
}

static void append_refusal(const struct fact *refusal, GString *out)
{
    if (!refusal || !refusal->name || !refusal->text)
        return;
    g_string_append_printf(out, "The server last said: %s %s\n", refusal->name, refusal->text);
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if ((!hints[i].sqlstate || g_str_equal(hints[i].sqlstate, refusal->name)) &&
            g_regex_match_simple(hints[i].pattern, refusal->text, G_REGEX_RAW, 0)) {
            g_string_append_printf(out, "%s\n", hints[i].hint);
            return;
        }
    }
}

void runner_give_up_on_consumer(struct runner *runner)
{
    if (runner_is_over(runner))
        return;
    g_autofree char *output = consumer_output_tail(runner->consumer->output);
    const struct state *state = runner_state(runner);
    g_autoptr(GString) message = g_string_new(NULL);
    append_how_far(runner, state, message);
    append_exits(runner, state, message);
    append_refusal(state_last(state, FACT_ERROR), message);
    const GList *queries = runner->source->last_queries.head;
    for (const GList *node = queries; node; node = node->next)
        g_string_append_printf(message, "%s  > %s\n", node == queries ? "Its last queries:\n" : "",
                               (const char *)node->data);
    secrets_hide(message);
    set_error(&runner->error, STATUS_NO_VERDICT, "%s",
              g_strchomp(g_string_append(message, output)->str));
    runner->never_started = true;
}
