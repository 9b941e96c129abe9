/* expect: the reader's next events, or that nothing comes, or that the stream ends. */
#include "decoder/events/json.h"
#include "harness/scenario/history.h"
#include "harness/verbs/barrier.h"

/* One item of the list, being waited for. Each way of waiting sets `got` if it does not hold. */
struct item {
    struct stage *stage;
    const struct step *step;
    struct reader *reader;
    struct wal_event event;
    GString *got;
    uint64_t barrier;
};

static bool got_event(struct item *item)
{
    json_append_event(item->got, &item->event);
    return false;
}

static bool got_no_event(struct item *item)
{
    if (item->reader->closed)
        g_string_printf(item->got, "the stream ended, with %s", item->reader->close_text);
    else
        g_string_printf(item->got, "nothing within %s", WITHIN(item->step));
    return false;
}

/* Takes the next message that has arrived, passing over keepalives unless `wanted` picks one. */
static struct received *take_arrived(struct item *item, const struct pattern *wanted)
{
    struct received *message = NULL;
    while ((message = reader_take(item->reader, &item->event)) &&
           item->event.type == EVENT_KEEPALIVE) {
        if (wanted && wanted->types == EVENTS(KEEPALIVE) &&
            reader_matches(item->reader, wanted, &item->event))
            break;
    }
    return message;
}

static struct received *await_next(struct item *item, const struct pattern *wanted)
{
    for (bool in_time = true;;) {
        struct received *message = take_arrived(item, wanted);
        if (message || item->reader->closed || !in_time)
            return message;
        /* The clock is read as well, since keepalives alone could go on bringing news for ever. */
        in_time =
            loop_wait(item->stage->loop, reader_has_news, item->reader, item->step->deadline_us) &&
            g_get_monotonic_time() < item->step->deadline_us;
    }
}

static bool pass_next(struct item *item, const struct pattern *wanted)
{
    struct received *message = await_next(item, wanted);
    if (message)
        message->passed = ++item->stage->events_passed;
    return message || got_no_event(item);
}

static bool expect_txn(struct item *item, const struct pattern *pattern)
{
    bool matched = false;
    for (event_types allowed = EVENTS_TXN_START; pass_next(item, NULL);
         allowed = EVENTS_TXN_BODY | EVENTS_TXN_END) {
        if (!types_include(allowed, item->event.type))
            return got_event(item);
        matched |= reader_matches(item->reader, pattern, &item->event);
        if (types_include(EVENTS_TXN_END, item->event.type)) {
            g_string_printf(item->got, "transaction %u, in which no message matches",
                            item->event.xid);
            return matched;
        }
    }
    return false;
}

static bool expect_event(struct item *item, const struct pattern *pattern)
{
    if (pattern->is_txn)
        return expect_txn(item, pattern);
    return pass_next(item, pattern) &&
           (reader_matches(item->reader, pattern, &item->event) || got_event(item));
}

/* `code` is a SQLSTATE, "none", or NULL for any ending. */
static bool expect_closed(struct item *item, const char *code)
{
    if (await_next(item, NULL))
        return got_event(item);
    const char *actual = item->reader->close_code ? item->reader->close_code : "none";
    return (item->reader->closed && (!code || g_ascii_strcasecmp(code, actual) == 0)) ||
           got_no_event(item);
}

static bool proxy_has_no_more(struct item *item)
{
    struct link *link = stage_link_of(item->stage, item->reader);
    if (!link)
        return false; /* the reader is about to see the close */
    enum motion motion = link_motion(link, SIDE_SERVER);
    if (motion == MOTION_HELD)
        return true;
    if (motion != MOTION_IDLE && motion != MOTION_WAITING)
        return false;
    if (link->relay.server_position >= item->barrier)
        return true;
    ask_for_position(link);
    return false;
}

static bool silence_is_decided(void *context)
{
    struct item *item = context;
    bool no_more = proxy_has_no_more(item);
    reader_catch_up(item->reader);
    if (take_arrived(item, NULL))
        got_event(item);
    else if (item->reader->closed)
        got_no_event(item);
    return no_more || item->got->len > 0;
}

static bool expect_nothing(struct item *item, GError **error)
{
    if (!barrier_position(item->stage, &item->barrier, error))
        return false;
    if (!loop_poll(item->stage->loop, silence_is_decided, item, item->step->deadline_us))
        return no_verdict(error,
                          "nothing has arrived, but within %s the stream did not reach the end of "
                          "the WAL, so something still could",
                          WITHIN(item->step));
    return item->got->len == 0;
}

enum item_kind { ITEM_EVENT, ITEM_NOTHING, ITEM_CLOSED };

struct expectation {
    enum item_kind kind;
    struct pattern pattern;
    char *code;
};

static void expectation_clear(struct expectation *expectation)
{
    pattern_clear(&expectation->pattern);
    g_free(expectation->code);
}

typedef struct expectation Expectation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expectation, expectation_clear)

static bool parse_ending(struct expectation *expectation, struct words *words, GError **error)
{
    const struct word *word = words_take(words);
    if (word && expectation->kind == ITEM_CLOSED && g_ascii_strcasecmp(word->key, "code") == 0 &&
        word->value) {
        if (!is_sqlstate(word->value) && g_ascii_strcasecmp(word->value, "none") != 0)
            return words_reject_value(words, word, error, SQLSTATE_EXPECTED ", or none");
        expectation->code = g_strdup(word->value);
        word = words_take(words);
    }
    return !word || words_reject(words, word, error,
                                 "\"nothing\" stands alone, and \"closed\" takes only code=");
}

static bool parse_item(struct expectation *expectation, const char *text, GError **error)
{
    g_autoptr(Words) words = words_split(text, error);
    if (!words)
        return false;
    const struct word *first = words_take(words);
    if (word_is(first, "nothing") || word_is(first, "closed")) {
        expectation->kind = word_is(first, "nothing") ? ITEM_NOTHING : ITEM_CLOSED;
        return parse_ending(expectation, words, error);
    }
    g_autoptr(GPtrArray) names = pattern_target_names();
    bool is_known = !first || first->value;
    for (guint i = 0; i < names->len; i++)
        is_known |= word_is(first, names->pdata[i]);
    if (is_known)
        return parse_expectation(&expectation->pattern, text, error);
    g_ptr_array_add(names, "nothing");
    g_ptr_array_add(names, "closed");
    return words_reject_unknown(words, first, error, "event", names);
}

static bool check_item(const char *text, GError **error)
{
    g_auto(Expectation) expectation = { 0 };
    return parse_item(&expectation, text, error);
}

static bool run_item(struct item *item, guint index, GError **error)
{
    const char *text = node_item(item->step->value, index)->text;
    g_auto(Expectation) expectation = { 0 };
    g_autoptr(GString) got = g_string_new(NULL);
    item->got = got;
    if (!parse_item(&expectation, text, error))
        return false;
    bool holds = expectation.kind == ITEM_NOTHING  ? expect_nothing(item, error)
                 : expectation.kind == ITEM_CLOSED ? expect_closed(item, expectation.code)
                                                   : expect_event(item, &expectation.pattern);
    if (holds || got->len == 0)
        return holds;
    guint count = node_count(item->step->value);
    g_autofree char *expected =
        count > 1 ? g_strdup_printf("%s (item %u of %u)", text, index + 1, count) : g_strdup(text);
    return mismatch(error, expected, got->str);
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct item item = { .stage = stage, .step = step, .reader = step_reader(stage, step, error) };
    bool holds = item.reader != NULL;
    for (guint i = 0; holds && i < node_count(step->value); i++)
        holds = run_item(&item, i, error);
    return holds;
}

static const struct key keys[] = {
    { "expect", SHAPE_TEXTS, .check = check_item },
    { "reader", .shape = SHAPE_TEXT },
    { 0 },
};

const struct verb verb_expect = { keys, run, .traits = VERB_NEEDS_READER };
