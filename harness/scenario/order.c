#include "harness/scenario/order.h"

#include "harness/scenario/requirements.h"
#include "harness/scenario/stage/history.h"
#include "harness/scenario/steps.h"
#include "harness/servers/versions.h"
#include "harness/verbs/support/expectation.h"
#include "harness/yaml/references.h"

/* What the steps so far have brought about, on one major version. */
struct state {
    GHashTable *facts;    /* "KIND NAME" */
    GHashTable *pgoutput; /* the slots that are known to use it */
    bool has_failed_over; /* steps that name no server may now mean a standby */
    event_types passed;
};

/* Stands for a name that comes from a saved result, and so could be any. */
static const char any_name[] = "${}";

static const char *name_in(const struct node *node)
{
    return has_references(node) ? any_name : node->text;
}

static char *fact(const char *kind, const char *name)
{
    g_autofree char *text = g_strjoin(" ", kind, name, NULL);
    return g_ascii_strdown(text, -1);
}

static void note(struct state *state, const char *kind, const char *name)
{
    g_hash_table_add(state->facts, fact(kind, name));
}

static void forget(struct state *state, const char *kind, const char *name)
{
    g_autofree char *key = fact(kind, name);
    g_hash_table_remove(state->facts, key);
}

static bool knows(const struct state *state, const char *kind, const char *name)
{
    g_autofree char *key = fact(kind, name);
    return g_hash_table_contains(state->facts, key);
}

static bool may_hold(const struct state *state, const char *kind, const char *name)
{
    return name == any_name || knows(state, kind, name) || knows(state, kind, any_name);
}

static const char *server_of(const struct state *state, const struct step *step)
{
    if (!step->value->is_null)
        return step->value->text;
    return state->has_failed_over ? any_name : "publisher";
}

static bool walk_slot(struct state *state, const struct step *step, GError **error G_GNUC_UNUSED)
{
    if (!node_get(step->map, "plugin") && !has_references(step->value))
        g_hash_table_add(state->pgoutput, step->value->text);
    else
        g_hash_table_remove_all(state->pgoutput);
    return true;
}

static bool walk_read(struct state *state, const struct step *step, GError **error)
{
    if (node_get(step->map, "fails"))
        return true;
    note(state, "reader", name_in(step->value));
    note(state, "some", "reader");
    return !g_hash_table_contains(state->pgoutput, step->value->text) ||
           node_get(step->map, "publication") ||
           node_get(node_get(step->map, "options"), "publication_names") ||
           bad_input(error, "reading a pgoutput slot needs \"publication:\"");
}

static bool has_reader(const struct state *state, const struct step *step, GError **error)
{
    const struct node *slot = node_get(step->map, "reader");
    if (slot && !may_hold(state, "reader", name_in(slot)))
        return bad_input(error, "no earlier step has read the slot \"%s\"", slot->text);
    return knows(state, "some", "reader") ||
           bad_input(error, "no earlier \"read:\" step has connected");
}

static event_types types_passed_by(const struct node *item)
{
    g_auto(Expectation) expectation = { 0 };
    if (has_references(item) || !expectation_parse(&expectation, item->text, NULL))
        return EVENTS_ALL;
    if (expectation.kind == EXPECT_SKIP)
        return EVENTS_DATA;
    event_types types = expectation.kind == EXPECT_EVENT ? expectation.pattern.types : 0;
    return types == EVENTS(KEEPALIVE) ? types : types & EVENTS_DATA;
}

static bool walk_expect(struct state *state, const struct step *step, GError **error)
{
    for (guint i = 0; i < node_count(step->value); i++)
        state->passed |= types_passed_by(node_item(step->value, i));
    return has_reader(state, step, error);
}

/* Text that is no event, such as a position, needs nothing. */
static bool may_have_passed(const struct state *state, const char *event)
{
    g_auto(Pattern) pattern = { 0 };
    return !parse_expectation(&pattern, event, NULL) || (pattern.types & state->passed);
}

static bool walk_ack(struct state *state, const struct step *step, GError **error)
{
    return has_reader(state, step, error) &&
           (may_have_passed(state, step->value->text) ||
            bad_input(error, "no earlier expect has passed \"%s\"", step->value->text));
}

static bool walk_rule(struct state *state, const struct step *step, GError **error)
{
    for (guint i = 0; i < node_count(step->value); i++) {
        const struct node *item = node_item(step->value, i);
        g_autoptr(Rule) rule = has_references(item) ? NULL : rule_parse(item->text, NULL);
        if (step->verb == &verb_rule)
            note(state, "rule", rule ? rule->text : any_name);
        else if (rule && !may_hold(state, "rule", rule->text))
            return bad_input(error, "no earlier step has added the rule \"%s\"", rule->text);
    }
    return true;
}

static bool walk_stop(struct state *state, const struct step *step, GError **error G_GNUC_UNUSED)
{
    note(state, "stopped", server_of(state, step));
    return true;
}

static bool walk_start(struct state *state, const struct step *step, GError **error)
{
    const char *server = server_of(state, step);
    if (step->verb == &verb_start && !may_hold(state, "stopped", server))
        return bad_input(error, "the %s is running; stop it first", server);
    const struct node *fails = node_get(step->map, "fails");
    if (server != any_name && !(fails && (has_references(fails) || get_flag(step->map, "fails"))))
        forget(state, "stopped", server);
    return true;
}

static bool walk_standby(struct state *state, const struct step *step, GError **error)
{
    const char *standby = step->value->text;
    if (knows(state, "promoted", standby))
        return bad_input(error, "the %s has already been promoted", standby);
    if (step->verb == &verb_promote)
        note(state, "promoted", standby);
    state->has_failed_over |= node_get(step->map, "takes_over") != NULL;
    return true;
}

static bool walk_consumer(struct state *state, const struct step *step, GError **error)
{
    const char *name = step->value->text;
    if (node_get(step->map, "run") && knows(state, "running", name))
        return bad_input(error, "%s has been started; wait for its end with \"exits:\" first",
                         name);
    if (node_get(step->map, "run"))
        note(state, "running", name);
    if (node_get(step->map, "exits"))
        forget(state, "running", name);
    g_hash_table_remove_all(state->pgoutput);
    return true;
}

/* SQL and programs can make a slot anew, with another plugin. */
static bool walk_sql(struct state *state, const struct step *step, GError **error G_GNUC_UNUSED)
{
    for (guint i = 0; i < node_count(step->value); i++) {
        const char *text = node_item(step->value, i)->text;
        if (step->verb == &verb_exec || g_regex_match_simple("(?i)slot", text, G_REGEX_RAW, 0))
            g_hash_table_remove_all(state->pgoutput);
    }
    return true;
}

static bool walk_same(struct state *state G_GNUC_UNUSED, const struct step *step, GError **error)
{
    const char *at = node_get_text(step->map, "at");
    const char *to = node_get_text(step->map, "to");
    return !to || g_ascii_strcasecmp(to, at ? at : "subscriber") != 0 ||
           bad_input(error, "this would compare the %s with itself", to);
}

static const struct {
    const struct verb *verb;
    bool (*walk)(struct state *state, const struct step *step, GError **error);
} walkers[] = {
    { &verb_slot, walk_slot },         { &verb_read, walk_read },
    { &verb_expect, walk_expect },     { &verb_ack, walk_ack },
    { &verb_rule, walk_rule },         { &verb_clear, walk_rule },
    { &verb_stop, walk_stop },         { &verb_start, walk_start },
    { &verb_restart, walk_start },     { &verb_crash, walk_start },
    { &verb_promote, walk_standby },   { &verb_replayed, walk_standby },
    { &verb_consumer, walk_consumer }, { &verb_sql, walk_sql },
    { &verb_exec, walk_sql },          { &verb_same, walk_same },
};

static bool check_reference(void *context, const char *name, GString *out G_GNUC_UNUSED,
                            GError **error)
{
    const struct state *state = context;
    g_autofree char *event = g_strndup(name, strcspn(name, "."));
    if (!strchr(name, '.'))
        return !knows(state, "saved", name) &&
               bad_input(error, "${%s} is saved only on versions that leave this step out", name);
    return !may_have_passed(state, event) &&
           bad_input(error, "${%s}: no earlier expect has passed any %s", name, event);
}

static bool walk_step(struct state *state, const struct step *step, GError **error)
{
    g_autoptr(Node) resolved = replace_references(step->map, check_reference, state, error);
    if (node_get(step->map, "save"))
        note(state, "saved", node_get_text(step->map, "save"));
    for (size_t i = 0; resolved && i < G_N_ELEMENTS(walkers); i++) {
        if (walkers[i].verb == step->verb)
            return walkers[i].walk(state, step, error);
    }
    return resolved != NULL;
}

/* A step for versions after these is not checked. */
enum { VERSION_COUNT = POSTGRES_MAJOR_TESTED + 3 - POSTGRES_MAJOR_MIN };

static bool works_on_some_version(struct state *states, const struct node *written, GError **error)
{
    g_autoptr(Node) map = step_as_map(written, NULL);
    struct step step = { 0 };
    step_check(map, &step, NULL);
    g_autoptr(GError) problem = NULL;
    bool works = false;
    for (int i = 0; i < VERSION_COUNT; i++) {
        if (!versions_include(node_get_text(map, "postgres"), POSTGRES_MAJOR_MIN + i))
            continue;
        g_clear_error(&problem);
        works |= walk_step(&states[i], &step, &problem);
    }
    if (works || !problem)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return node_locate(written, error);
}

bool step_order_check(const struct node *steps, GError **error)
{
    struct state states[VERSION_COUNT];
    for (int i = 0; i < VERSION_COUNT; i++)
        states[i] = (struct state){ g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                    g_hash_table_new(g_str_hash, g_str_equal), false, 0 };
    bool works = true;
    for (guint i = 0; works && i < node_count(steps); i++)
        works = works_on_some_version(states, node_item(steps, i), error);
    for (int i = 0; i < VERSION_COUNT; i++) {
        g_hash_table_unref(states[i].facts);
        g_hash_table_unref(states[i].pgoutput);
    }
    return works;
}
