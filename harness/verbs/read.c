/* read: connects the built-in reader to a slot, through the proxy. */
#include "harness/verbs/refusal.h"

static bool check_position(const char *text, GError **error)
{
    return parse_position(text, &(uint64_t){ 0 }) ||
           bad_input(error, "expected " POSITION_EXPECTED ", not \"%s\"", text);
}

static const struct key keys[] = {
    { "read", SHAPE_TEXT, .about = "Connects the built-in reader to a slot, through the proxy." },
    { "publication", SHAPE_TEXTS, .about = "The publications, for pgoutput." },
    { "options", SHAPE_SETTINGS, .about = "The output plugin's options." },
    { "from", SHAPE_TEXT, check_position, .about = "The position to start from. By default, 0/0." },
    USER_KEY,
    { "silent", SHAPE_TEXT, check_boolean, .about = "Answers no keepalive." },
    { "per_row", SHAPE_TEXT, check_duration, .about = "Spends this long on each row." },
    { "feedback", SHAPE_TEXT, check_duration, .about = "Sends a status update this often." },
    FAILS_KEY,
    { 0 },
};

/* The link is closed from inside the proxy, so that no rule can hold the close back. Returns the
 * server process that has yet to notice, or 0. */
static uint32_t close_earlier_reader(struct stage *stage, const char *slot)
{
    struct reader *reader = stage_reader(stage, slot);
    if (!reader)
        return 0;
    struct link *link = stage_link_of(stage, reader);
    if (link)
        link_close(link);
    reader_disconnect(reader);
    return reader->backend_pid;
}

struct slot_state {
    struct server *publisher;
    const char *slot;
    uint32_t only_holder; /* the one process to wait for; 0 for any */
    bool is_pgoutput;
    uint64_t holder;
    GError *error;
};

static bool is_free(void *context)
{
    struct slot_state *state = context;
    g_autoptr(PGresult) result = server_query(
        state->publisher,
        "select plugin, coalesce(active_pid, 0) from pg_replication_slots where slot_name = $1",
        (const char *[]){ state->slot, NULL }, &state->error);
    if (!result || PQntuples(result) == 0)
        return true;
    state->is_pgoutput = strcmp(PQgetvalue(result, 0, 0), "pgoutput") == 0;
    parse_count(PQgetvalue(result, 0, 1), &state->holder);
    return state->holder == 0 || (state->only_holder && state->holder != state->only_holder);
}

static struct command *build_command(const struct step *step, bool is_pgoutput)
{
    struct command *start = command_new(COMMAND_START_LOGICAL);
    start->slot = g_strdup(step->value->text);
    const char *from = node_get_text(step->map, "from");
    if (from)
        parse_position(from, &start->start);

    const struct node *options = node_get(step->map, "options");
    const struct node *publications = node_get(step->map, "publication");
    if (is_pgoutput && !node_get(options, "proto_version"))
        command_add_option(start, "proto_version", "1");
    if (is_pgoutput && publications) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < node_count(publications); i++)
            append_quoted(g_string_append(names, i ? "," : ""), node_item(publications, i)->text,
                          '"');
        command_add_option(start, "publication_names", names->str);
    }
    for (guint i = 0; i < node_count(options); i++) {
        const struct node *value = node_item(options, i);
        g_autofree char *name = g_ascii_strdown(node_key(options, i)->text, -1);
        command_add_option(start, name, value->is_null ? NULL : value->text);
    }
    return start;
}

static bool connect_reader(struct stage *stage, const struct step *step,
                           const struct command *start, GError **error)
{
    struct login login;
    if (!step_login(step, stage->publisher, &login, error))
        return false;
    login.host = stage->proxy_host_for_readers;
    login.port = stage->proxy_port;
    login.application = READER_APPLICATION;
    login.replication = true;
    const struct reader_habits habits = { get_flag(step->map, "silent"),
                                          get_duration(step->map, "per_row", 0),
                                          get_duration(step->map, "feedback", 0) };
    g_autoptr(GError) refusal = NULL;
    struct reader *reader =
        reader_start(stage->loop, &login, start, habits, step->deadline_us, &refusal);
    if (reader)
        g_ptr_array_add(stage->readers, reader);

    const char *claim = node_get_text(step->map, "fails");
    if (!claim)
        return reader || mismatch(error, "the stream to start", refusal->message);
    g_autofree char *expected = describe_refusal(claim);
    return (!reader && refusal_matches(claim, refusal->message)) ||
           mismatch(error, expected, reader ? "the stream started" : refusal->message);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    bool should_fail = node_get(step->map, "fails") != NULL;
    uint32_t earlier = close_earlier_reader(stage, step->value->text);
    struct slot_state state = { .publisher = stage->publisher, .slot = step->value->text };
    /* Whoever expects a refusal may mean the slot to be busy. */
    if (should_fail)
        state.only_holder = earlier ? earlier : UINT32_MAX;
    if (!loop_poll(stage->loop, is_free, &state, step->deadline_us))
        return fail(error, "after %s, the slot is still held by process %u", WITHIN(step),
                    (unsigned)state.holder);
    if (state.error) {
        g_propagate_error(error, state.error);
        return false;
    }
    g_autoptr(Command) start = build_command(step, state.is_pgoutput);
    if (state.is_pgoutput && !should_fail && !command_find_option(start, "publication_names"))
        return bad_input(error, "reading a pgoutput slot needs \"publication:\"");
    return connect_reader(stage, step, start, error);
}

const struct verb verb_read = { keys, .run = run };
