/* expect: the reader's next events, or that nothing comes, or that the stream ends. */
#include "base/text.h"
#include "decoder/events/json.h"
#include "harness/scenario/stage/history.h"
#include "harness/verbs/barrier.h"
#include "harness/verbs/support/difference.h"
#include "proxy/rules/patterns/misfit.h"

/* One item of the list, being waited for. Each way of waiting sets `got` if it does not hold. */
struct item {
    struct stage *stage;
    const struct step *step;
    struct reader *reader;
    struct wal_event event;
    const struct expectation *expectation;
    GString *got;
    GString *difference; /* of the event that did not fit, or of the nearest of several */
    unsigned distance;   /* of that nearest one */
    uint64_t barrier;
    bool skips;       /* it follows "...", so other events are passed over */
    uint64_t skipped; /* how many were */
};

static bool got_event(struct item *item)
{
    json_append_event(item->got, &item->event);
    return false;
}

static bool got_no_event(struct item *item)
{
    g_string_truncate(item->got, 0);
    if (item->skipped)
        g_string_printf(item->got, "%zu other event%s, then ", (size_t)item->skipped,
                        plural(item->skipped));
    if (item->reader->closed)
        g_string_append_printf(item->got, "the stream ended, with %s", item->reader->close_text);
    else
        g_string_append_printf(item->got, "nothing within %s", WITHIN(item->step));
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

static void forget_difference(struct item *item)
{
    g_string_truncate(item->difference, 0);
    item->distance = ANOTHER_TYPE;
}

/* Where many events are tried, the first of those that differ least is the one to show. */
static void note_if_nearest(struct item *item)
{
    enum { SHOWN_EVENT_SIZE_MAX = 1000 };
    g_autoptr(GString) lines = g_string_new(NULL);
    unsigned distance = describe_difference(lines, item->expectation, item->reader, &item->event);
    if (distance == 0 || distance >= item->distance)
        return;
    item->distance = distance;
    g_autoptr(GString) json = g_string_new(NULL);
    json_append_event(json, &item->event);
    append_shortened(g_string_assign(item->difference, "\nnearest:  "), json->str,
                     SHOWN_EVENT_SIZE_MAX);
    g_string_append(item->difference, lines->str);
}

static bool matches_or_is_noted(struct item *item, const struct pattern *pattern)
{
    if (reader_matches(item->reader, pattern, &item->event))
        return true;
    if (item->skips || pattern->is_txn)
        note_if_nearest(item);
    else
        describe_difference(item->difference, item->expectation, item->reader, &item->event);
    return false;
}

/* Each of the next two judges what starts with the event that has just been passed. */
static bool judge_txn(struct item *item, const struct pattern *pattern)
{
    if (!types_include(EVENTS_TXN_START, item->event.type))
        return got_event(item);
    bool matched = matches_or_is_noted(item, pattern);
    while (!types_include(EVENTS_TXN_END, item->event.type)) {
        if (!pass_next(item, NULL))
            return false;
        if (!types_include(EVENTS_TXN_BODY | EVENTS_TXN_END, item->event.type))
            return got_event(item);
        if (!matched && (matched = matches_or_is_noted(item, pattern)))
            forget_difference(item);
    }
    g_string_printf(item->got, "transaction %u, in which no message matches", item->event.xid);
    return matched;
}

static bool judge_event(struct item *item, const struct pattern *pattern)
{
    return matches_or_is_noted(item, pattern) || got_event(item);
}

/* Returns how many came in a row. After "...", a run that breaks off is skipped too. */
static uint64_t expect_events(struct item *item, const struct pattern *pattern, uint64_t count)
{
    uint64_t seen = 0;
    while (seen < count && pass_next(item, pattern)) {
        g_string_truncate(item->got, 0);
        if (pattern->is_txn ? judge_txn(item, pattern) : judge_event(item, pattern)) {
            seen++;
        } else if (item->skips) {
            item->skipped += seen + 1;
            seen = 0;
        } else {
            break;
        }
    }
    return seen;
}

static bool expect_closed(struct item *item, const struct expectation *close)
{
    while (item->skips && pass_next(item, NULL))
        item->skipped++;
    g_string_truncate(item->got, 0);
    if (!item->skips && await_next(item, NULL))
        return got_event(item);
    const struct reader *reader = item->reader;
    const char *code = reader->close_code ? reader->close_code : "none";
    return (reader->closed && (!close->code || g_ascii_strcasecmp(close->code, code) == 0) &&
            (!close->tag || g_strcmp0(close->tag, reader->close_tag) == 0)) ||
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
    struct received *message = NULL;
    while ((message = take_arrived(item, NULL)) && item->skips)
        message->passed = ++item->stage->events_passed;
    if (message)
        got_event(item);
    else if (item->reader->closed)
        got_no_event(item);
    return (no_more && !reader_is_busy(item->reader)) || item->got->len > 0;
}

static bool expect_nothing(struct item *item, GError **error)
{
    struct server *server = stage_server_of(item->stage, item->reader);
    if (!barrier_position(item->stage, server, &item->barrier, error))
        return false;
    if (!loop_poll(item->stage->loop, silence_is_decided, item, item->step->deadline_us))
        return no_verdict(error,
                          "nothing has arrived, but within %s the stream did not reach the end of "
                          "the WAL, so something still could",
                          WITHIN(item->step));
    return item->got->len == 0;
}

/* Returns how many times it held, which should be its count. */
static uint64_t await_expectation(struct item *item, const struct expectation *expectation,
                                  GError **error)
{
    if (expectation->kind == EXPECT_SKIP)
        return 1;
    if (expectation->kind == EXPECT_NOTHING)
        return expect_nothing(item, error);
    if (expectation->kind == EXPECT_CLOSED)
        return expect_closed(item, expectation);
    return expect_events(item, &expectation->pattern, expectation->count);
}

static bool report_item(const struct item *item, guint index, uint64_t seen, GError **error)
{
    const char *text = node_item(item->step->value, index)->text;
    const char *got = item->got->str;
    guint count = node_count(item->step->value);
    g_autofree char *expected =
        count > 1 ? g_strdup_printf("%s (item %u of %u)", text, index + 1, count) : g_strdup(text);
    g_autofree char *actual =
        seen ? g_strdup_printf("%zu of them, then %s", (size_t)seen, got) : g_strdup(got);
    mismatch(error, expected, actual);
    error_append(error, "%s", item->difference->str);
    g_autofree char *misfit =
        item->expectation->kind == EXPECT_EVENT
            ? pattern_misfit(&item->expectation->pattern, item->reader->stream, &item->event)
            : NULL;
    if (misfit)
        error_append(error, "\nit cannot hold: %s", misfit);
    return false;
}

/* `shared` holds what one item hands on to the next. */
static bool run_item(struct item *shared, guint index, GError **error)
{
    g_auto(Expectation) expectation = { 0 };
    if (!expectation_parse(&expectation, node_item(shared->step->value, index)->text, error))
        return false;
    g_autoptr(GString) got = g_string_new(NULL);
    g_autoptr(GString) difference = g_string_new(NULL);
    struct item item = *shared;
    item.expectation = &expectation;
    item.got = got;
    item.difference = difference;
    forget_difference(&item);
    uint64_t seen = await_expectation(&item, &expectation, error);
    shared->skips = expectation.kind == EXPECT_SKIP;
    shared->event = item.event;
    return seen == MAX(expectation.count, 1) ||
           (got->len && report_item(&item, index, seen, error));
}

static bool run(struct stage *stage, const struct step *step, GError **error)
{
    struct item item = { .stage = stage, .step = step, .reader = step_reader(stage, step, error) };
    bool holds = item.reader != NULL;
    for (guint i = 0; holds && i < node_count(step->value); i++)
        holds = run_item(&item, i, error);
    return holds;
}

static bool check_item(const char *text, GError **error)
{
    g_auto(Expectation) expectation = { 0 };
    return expectation_parse(&expectation, text, error);
}

static bool check(const struct step *step, GError **error)
{
    return strcmp(node_item(step->value, node_count(step->value) - 1)->text, "...") != 0 ||
           bad_input(error, "\"...\" skips ahead to the item after it, so it cannot be the last");
}

static const struct key keys[] = {
    { "expect", SHAPE_TEXTS, check_item,
      .about = "The reader's next events, written as rule targets with filters; or \"nothing\", "
               "\"closed\", or \"...\" to skip ahead." },
    READER_KEY,
    { 0 },
};

const struct verb verb_expect = { keys, run, check, VERB_NEEDS_READER };
