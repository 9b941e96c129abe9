/* read: connects the built-in reader to a slot, through the proxy. */
#include "harness/verbs/support/refusal.h"

static bool check_position(const char *text, GError **error)
{
    return parse_position(text, &(uint64_t){ 0 }) ||
           bad_input(error, "expected " POSITION_EXPECTED ", not \"%s\"", text);
}

static const struct key keys[] = {
    { "read", SHAPE_TEXT, .about = "Connects the built-in reader to a slot, through the proxy." },
    AT_KEY,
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

struct slot_state {
    struct server *server;
    const char *slot;
    uint32_t earlier_reader; /* the server process of the one that was just closed, or 0 */
    bool may_be_busy;        /* so that process alone is waited for */
    bool is_pgoutput;
    uint64_t holder;
    GError *error;
};

static bool is_free(void *context)
{
    struct slot_state *state = context;
    g_autoptr(PGresult) result = server_query(
        state->server,
        "select plugin, coalesce(active_pid, 0) from pg_replication_slots where slot_name = $1",
        (const char *[]){ state->slot, NULL }, &state->error);
    if (!result || PQntuples(result) == 0)
        return true;
    state->is_pgoutput = strcmp(PQgetvalue(result, 0, 0), "pgoutput") == 0;
    parse_count(PQgetvalue(result, 0, 1), &state->holder);
    return state->holder == 0 || (state->may_be_busy && state->holder != state->earlier_reader);
}

static struct command *build_command(const struct step *step, bool is_pgoutput)
{
    struct command *start = step_start_command(step, step->value->text, is_pgoutput);
    const char *from = node_get_text(step->map, "from");
    if (from)
        parse_position(from, &start->start);

    const struct node *publications = node_get(step->map, "publication");
    if (is_pgoutput && publications) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < node_count(publications); i++)
            append_quoted(g_string_append(names, i ? "," : ""), node_item(publications, i)->text,
                          '"');
        command_add_option(start, "publication_names", names->str);
    }
    return start;
}

static bool connect_reader(struct stage *stage, const struct step *step,
                           const struct command *start, GError **error)
{
    const struct entrance *entrance = stage_entrance(stage, step_server(stage, step), error);
    struct login login;
    if (!entrance || !step_login(step, entrance->server, &login, error))
        return false;
    login = stage_reader_login(stage, entrance, login);
    const struct reader_habits habits = { get_flag(step->map, "silent"),
                                          get_duration(step->map, "per_row", 0),
                                          get_duration(step->map, "feedback", 0) };
    g_autoptr(GError) refusal = NULL;
    struct reader *reader =
        reader_start(stage->loop, &login, start, habits, step->deadline_us, &refusal);
    if (reader)
        stage_add_reader(stage, reader, entrance);

    const char *claim = node_get_text(step->map, "fails");
    if (!claim)
        return reader || mismatch(error, "the stream to start", refusal->message);
    g_autofree char *expected = describe_refusal(claim);
    return (!reader && refusal_matches(claim, refusal->message)) ||
           mismatch(error, expected, reader ? "the stream started" : refusal->message);
}

/* A standby may have a slot of the same name as its primary's. */
static struct reader *find_earlier_reader(const struct stage *stage, const struct slot_state *state)
{
    for (guint i = stage->readers->len; i-- > 0;) {
        struct reader *reader = stage->readers->pdata[i];
        if (strcmp(reader->slot, state->slot) == 0 &&
            stage_server_of(stage, reader) == state->server)
            return reader;
    }
    return NULL;
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    bool should_fail = node_get(step->map, "fails") != NULL;
    /* Whoever expects a refusal may mean the slot to be busy. */
    struct slot_state state = { step_server(stage, step), step->value->text,
                                .may_be_busy = should_fail };
    struct reader *earlier = find_earlier_reader(stage, &state);
    if (earlier) {
        stage_close_reader(stage, earlier);
        state.earlier_reader = earlier->backend_pid;
    }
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

const struct verb verb_read = { keys, run, .traits = VERB_STARTS_READER };
