/* rebuild: runs a random workload, builds its tables again from the decoded events alone, and
 * compares them with the publisher's. It drops what it has made, so it can be used many times. */
#include "base/text.h"
#include "base/units.h"
#include "decoder/events/scalars.h"
#include "harness/rebuild/churn.h"
#include "harness/rebuild/compare.h"
#include "harness/rebuild/replica.h"
#include "harness/verbs/verb.h"

#define NAME "walfault_rebuild" /* of the slot and of the publication */

enum { TRANSACTIONS_MAX = 10000 };

static bool check_plugin(const char *text, GError **error)
{
    return check_choice("plugin", text, plugin_names(), error);
}

static bool check_seed(const char *text, GError **error)
{
    return parse_count_within(text, 0, UINT32_MAX, NULL, error);
}

static bool check_transactions(const char *text, GError **error)
{
    return parse_count_within(text, CHURN_ROUND, TRANSACTIONS_MAX, NULL, error);
}

static const struct key keys[] = {
    { "rebuild", SHAPE_TEXT, check_plugin,
      .about = "Runs a random workload, and rebuilds its tables from this plugin's events." },
    { "options", SHAPE_SETTINGS, .about = "The output plugin's options." },
    { "two_phase", SHAPE_TEXT, check_boolean, .about = "Decodes transactions at PREPARE." },
    { "seed", SHAPE_TEXT, check_seed, .about = "Chooses the workload. By default, 1." },
    { "transactions", SHAPE_TEXT, check_transactions, .about = "How many to run. By default, 10." },
    { 0 },
};

struct rebuild {
    struct stage *stage;
    const struct step *step;
    const struct plugin *plugin;
    struct sql *sessions[CHURN_SESSIONS];
    struct churn *workload;
    struct command *start;
    const struct entrance *entrance;
    struct reader *reader; /* its own, which no later step can mean */
    struct replica *replica;
    event_types seen;
};

static void rebuild_clear(struct rebuild *rebuild)
{
    for (unsigned i = 0; i < CHURN_SESSIONS; i++)
        sql_free(rebuild->sessions[i]);
    churn_free(rebuild->workload);
    g_clear_pointer(&rebuild->reader, reader_free);
    command_free(rebuild->start);
    replica_free(rebuild->replica);
}

typedef struct rebuild Rebuild;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rebuild, rebuild_clear)

static unsigned get_number(const struct step *step, const char *key, uint64_t number)
{
    if (node_get(step->map, key))
        parse_count(node_get_text(step->map, key), &number);
    return (unsigned)number;
}

static bool execute(struct rebuild *rebuild, unsigned session, const char *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(PGresult) result =
        sql_query(rebuild->sessions[session], text, NULL, rebuild->step->deadline_us, &cause);
    g_autoptr(GString) shown = g_string_new(NULL);
    if (!result)
        append_shortened(shown, text, 200);
    return result ||
           no_verdict(error, "the workload could not run: %s\nin: %s", cause->message, shown->str);
}

static bool execute_all(struct rebuild *rebuild, const GArray *statements, GError **error)
{
    for (guint i = 0; i < statements->len; i++) {
        const struct churn_statement *statement =
            &g_array_index(statements, struct churn_statement, i);
        if (!execute(rebuild, statement->session, statement->sql, error))
            return false;
    }
    return true;
}

static void plan_workload(struct rebuild *rebuild)
{
    const struct step *step = rebuild->step;
    const char *format = node_get_text(node_get(step->map, "options"), "format-version");
    bool is_format_1 = rebuild->plugin == &plugin_wal2json && g_strcmp0(format, "2") != 0;
    rebuild->workload = churn_new(&(struct churn_plan){
        .seed = get_number(step, "seed", 1),
        .transactions = get_number(step, "transactions", CHURN_ROUND),
        .major = PQserverVersion(rebuild->sessions[0]->pg) / 10000,
        .may_prepare = server_affirms(rebuild->stage->publisher,
                                      "select current_setting('max_prepared_transactions') <> '0'",
                                      NULL, NULL),
        .may_truncate = types_include(rebuild->plugin->sends, EVENT_TRUNCATE) && !is_format_1,
    });
    const GArray *tables = rebuild->workload->all_tables;
    for (guint i = 0; i < tables->len; i++) {
        const struct table *table = &g_array_index(tables, struct table, i);
        replica_tell_key(rebuild->replica, table->name.text, table_key(table));
    }
}

static bool set_up(struct rebuild *rebuild, GError **error)
{
    struct stage *stage = rebuild->stage;
    const struct login login = server_login(stage->publisher);
    for (unsigned i = 0; i < CHURN_SESSIONS; i++) {
        rebuild->sessions[i] = sql_connect(stage->loop, &login, rebuild->step->deadline_us, error);
        if (!rebuild->sessions[i])
            return false;
    }
    plan_workload(rebuild);
    g_autofree char *create_slot = g_strdup_printf(
        "select pg_create_logical_replication_slot('" NAME "', '%s', false, %s)",
        rebuild->plugin->name, get_flag(rebuild->step->map, "two_phase") ? "true" : "false");
    return execute_all(rebuild, rebuild->workload->setup, error) &&
           execute(rebuild, 0, "create publication " NAME " for all tables", error) &&
           execute(rebuild, 0, create_slot, error);
}

static bool start_reading(struct rebuild *rebuild, GError **error)
{
    bool is_pgoutput = rebuild->plugin == &plugin_pgoutput;
    struct command *start = rebuild->start = step_start_command(rebuild->step, NAME, is_pgoutput);
    if (is_pgoutput)
        command_add_option(start, "publication_names", NAME);
    struct stage *stage = rebuild->stage;
    if (!(rebuild->entrance = stage_entrance(stage, stage->publisher, error)))
        return false;
    const struct login login =
        stage_reader_login(stage, rebuild->entrance, server_login(stage->publisher));
    rebuild->reader = reader_start(stage->loop, &login, start, (struct reader_habits){ 0 },
                                   rebuild->step->deadline_us, error);
    return rebuild->reader != NULL;
}

static bool replay(struct rebuild *rebuild, GError **error)
{
    struct reader *reader = rebuild->reader;
    const GPtrArray *end = replica_rows(rebuild->replica, CHURN_END_TABLE);
    while (end->len == 0) {
        struct wal_event event;
        if (!loop_wait(rebuild->stage->loop, reader_has_news, reader, rebuild->step->deadline_us))
            return fail(error, "the workload's last transaction did not arrive within %s",
                        WITHIN(rebuild->step));
        if (!reader_take(reader, &event))
            return fail(error, "the stream ended early, with %s", reader->close_text);
        rebuild->seen |= EVENT_BIT(event.type);
        if (!replica_take(rebuild->replica, &event, error)) {
            g_prefix_error(error, "cannot apply the %s at %s: ", event_type_name(event.type),
                           lsn_text(event.lsn).text);
            return false;
        }
    }
    return replica_unsettled(rebuild->replica) == 0 ||
           fail(error, "a transaction began, but neither committed nor rolled back");
}

static bool compare_all(struct rebuild *rebuild, GError **error)
{
    const struct comparison comparison = { rebuild->plugin->name,
                                           command_option_is_on(rebuild->start, "binary"),
                                           rebuild->sessions[0], rebuild->step->deadline_us };
    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        const struct table *table = &rebuild->workload->tables[kind];
        if (!compare_table(&comparison, table, replica_rows(rebuild->replica, table->name.text),
                           error))
            return false;
    }
    return true;
}

/* Equal tables say nothing about a mode that never came into play. */
static bool check_modes(const struct rebuild *rebuild, GError **error)
{
    const struct step *step = rebuild->step;
    if (command_option_is_on(rebuild->start, "streaming") &&
        !types_include(rebuild->seen, EVENT_STREAM_START))
        return no_verdict(error, "nothing was streamed; set logical_decoding_work_mem to 64kB");
    bool is_two_phase =
        get_flag(step->map, "two_phase") || command_option_is_on(rebuild->start, "two_phase");
    return !is_two_phase || types_include(rebuild->seen, EVENT_COMMIT_PREPARED) ||
           no_verdict(error, "no prepared transaction was decoded; that needs a plugin that can, "
                             "and max_prepared_transactions above 0");
}

static bool drop_slot_if_free(void *publisher)
{
    return server_affirms(
        publisher,
        "select pg_drop_replication_slot(slot_name) is not null from pg_replication_slots"
        " where slot_name = '" NAME "' and not active",
        NULL, NULL);
}

static bool clean_up(struct rebuild *rebuild, GError **error)
{
    struct stage *stage = rebuild->stage;
    entrance_close_reader(rebuild->entrance, rebuild->reader);
    if (!loop_poll(stage->loop, drop_slot_if_free, stage->publisher, rebuild->step->deadline_us))
        return no_verdict(error, "the slot was still held after %s", WITHIN(rebuild->step));
    return execute(rebuild, 0,
                   "drop publication " NAME "; drop schema " REBUILD_SCHEMA_SQL
                   ", " REBUILD_TYPES_SCHEMA " cascade",
                   error);
}

/* The stream is read while the workload runs, as only then is work streamed that is later undone.
 */
static bool run(struct stage *stage, const struct step *step, GError **error)
{
    g_autofree char *plugin = g_ascii_strdown(step->value->text, -1);
    g_auto(Rebuild) rebuild = { stage, step, plugin_find(plugin),
                                .replica = replica_new(REBUILD_SCHEMA) };
    return set_up(&rebuild, error) && start_reading(&rebuild, error) &&
           execute_all(&rebuild, rebuild.workload->statements, error) && replay(&rebuild, error) &&
           compare_all(&rebuild, error) && check_modes(&rebuild, error) &&
           clean_up(&rebuild, error);
}

const struct verb verb_rebuild = { keys, .run = run };
