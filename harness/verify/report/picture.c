#include "harness/verify/report/picture.h"

#include "decoder/events/scalars.h"
#include "harness/verify/report/batch.h"
#include "harness/verify/report/course.h"
#include "harness/verify/report/stored.h"

struct picture {
    const struct state *state;
    struct timeline *timeline;
    struct trail *trail;
    int64_t start_us;
    uint64_t stored;

    /* The run of like arrivals that has not been drawn yet. */
    struct batch batch;
    enum arrival arrival;
    const struct fact *last_arrival;
};

#define ARROW(from, to)                                                                            \
    {                                                                                              \
        MOMENT_MESSAGE, PARTY_##from, PARTY_##to, .label = NULL                                    \
    }
#define AT(kind, party)                                                                            \
    {                                                                                              \
        MOMENT_##kind, .from = PARTY_##party                                                       \
    }

/* The proxy is walfault's own affair, so it has no lifeline here. */
static const struct moment shapes[FACT_KIND_COUNT] = {
    [FACT_WRITTEN] = AT(NOTE, PUBLISHER),
    [FACT_STREAM] = ARROW(CONSUMER, PUBLISHER),
    [FACT_SENT] = ARROW(PUBLISHER, CONSUMER),
    [FACT_COPIED] = ARROW(PUBLISHER, CONSUMER),
    [FACT_COMMIT] = ARROW(PUBLISHER, CONSUMER),
    [FACT_ABORT] = ARROW(PUBLISHER, CONSUMER),
    [FACT_KEEPALIVE] = { MOMENT_MESSAGE, PARTY_PUBLISHER, PARTY_CONSUMER, .group = "keepalive" },
    [FACT_ACK] = ARROW(CONSUMER, PUBLISHER),
    [FACT_WRITING] = ARROW(CONSUMER, SINK),
    [FACT_DELIVERED] = ARROW(CONSUMER, SINK),
    [FACT_DISCARDED] = ARROW(CONSUMER, SINK),
    [FACT_SINK_COMMIT] = AT(NOTE, SINK),
    [FACT_REMOVED] = AT(NOTE, SINK),
    [FACT_SPOOL] = AT(NOTE, CONSUMER),
    [FACT_EXITED] = AT(NOTE, CONSUMER),
    [FACT_ERROR] = AT(NOTE, PUBLISHER),
    [FACT_TIMED_OUT] = AT(NOTE, PUBLISHER),
    [FACT_UNSYNCED] = AT(FAULT, CONSUMER),
    [FACT_SINK_SET] = AT(FAULT, SINK),
    [FACT_FILE_LIMIT] = AT(FAULT, SINK),
    [FACT_STDOUT_CLOSED] = AT(FAULT, SINK),
    [FACT_LEFT_OPEN] = AT(FAULT, PUBLISHER),
    [FACT_OPEN_COMMITTED] = AT(FAULT, PUBLISHER),
    [FACT_PROBE] = AT(FAULT, PUBLISHER),
};

static struct moment shape_of_fault(const struct fact *fault)
{
    unsigned traits = fault_kind_find(fault->name, NULL)->traits;
    if (traits & (FAULT_KILLS | FAULT_ASKS_TO_STOP | FAULT_WATCHES_FILES))
        return (struct moment)AT(FAULT, CONSUMER);
    if (traits & (FAULT_AT_SINK | FAULT_CRASHES_SINK))
        return (struct moment)AT(FAULT, SINK);
    return (struct moment){ MOMENT_FAULT, PARTY_PUBLISHER,
                            .to = traits & FAULT_NEEDS_OWN_SERVER ? PARTY_PUBLISHER
                                                                  : PARTY_CONSUMER };
}

static void add_moment(struct picture *picture, const struct fact *fact, const char *label,
                       struct mark mark)
{
    struct moment moment = fact->kind == FACT_FAULT ? shape_of_fault(fact) : shapes[fact->kind];
    moment.label = label;
    moment.remark = mark.remark;
    moment.is_guilty = mark.is_guilty;
    moment.at_us = picture->start_us + fact->at_us;
    moment.positions[LINE_SENT] = fact->kind == FACT_COMMIT ? fact->end_lsn : 0;
    moment.positions[LINE_ACKNOWLEDGED] = fact->kind == FACT_ACK ? fact->lsn : 0;
    moment.positions[LINE_STORED] = picture->stored;
    timeline_add(picture->timeline, &moment);
}

static void draw_arrivals(struct picture *picture)
{
    if (!batch_size(&picture->batch))
        return;
    g_autofree char *changes =
        batch_describe(&picture->batch, picture->arrival == ARRIVAL_OTHER ? "other " : "");
    g_autofree char *label = g_strdup_printf(picture->last_arrival->kind == FACT_WRITING
                                                 ? "The consumer sent the sink %s."
                                                 : "The sink got %s.",
                                             changes);
    add_moment(picture, picture->last_arrival, label,
               trail_take_arrivals(picture->trail, picture->arrival, batch_size(&picture->batch)));
    batch_clear(&picture->batch);
}

static void take_arrivals(struct picture *picture, guint number)
{
    const struct fact *fact = history_fact(picture->state->history, number);
    for (unsigned token = fact->token; fact_has_token(fact, token); token++) {
        enum arrival arrival = trail_judge_arrival(picture->trail, number, token);
        if (arrival != picture->arrival)
            draw_arrivals(picture);
        picture->arrival = arrival;
        picture->last_arrival = fact;
        batch_add(&picture->batch, state_change(picture->state, token));
    }
}

/* Returns NULL for a fact that is not drawn. `told` is its sentence in the course, or NULL. */
static char *label_of(const struct fact *fact, const struct sentence *told, struct mark mark)
{
    if (fact->kind == FACT_SINK_COMMIT)
        return fact->value ? g_strdup("The sink committed.") : NULL;
    if (told && fact->kind != FACT_DELIVERED)
        return g_strconcat(told->subject, told->rest, NULL);
    if (fact->kind == FACT_PROBE && fact->lsn)
        return g_strdup_printf("walfault began to wait for an ACK of %s.",
                               lsn_text(fact->lsn).text);
    return g_strdup(mark.sentence);
}

static void draw_facts(struct picture *picture)
{
    const struct state *state = picture->state;
    g_autoptr(GArray) sentences = course_tell(state);
    g_autoptr(Stored) stored = stored_new(state, picture->trail);
    guint next = 0;
    bool has_started = false;
    for (guint i = 0; i < state->facts; i++) {
        const struct fact *fact = history_fact(state->history, i);
        const struct sentence *told = NULL;
        if (next < sentences->len && g_array_index(sentences, struct sentence, next).fact == fact)
            told = &g_array_index(sentences, struct sentence, next++);
        has_started |= fact->kind == FACT_STARTED;
        if (fact->kind == kind_of_arrivals(state) && has_started)
            take_arrivals(picture, i);
        struct mark mark = trail_take_fact(picture->trail, i);
        /* Drawing the arrivals asks the trail again. */
        g_autofree char *remark = g_strdup(mark.remark);
        g_autofree char *label = label_of(fact, told, mark);
        if (label)
            draw_arrivals(picture);
        picture->stored = stored_take(stored, fact);
        if (label)
            add_moment(picture, fact, label, (struct mark){ remark, .is_guilty = mark.is_guilty });
    }
    draw_arrivals(picture);
}

struct timeline *picture_draw(const struct result *result, const struct story *story,
                              struct timeline *timeline)
{
    if (!timeline || !result->history)
        return timeline;
    g_autoptr(History) history = result_read_history(result);
    g_autoptr(Checker) checker = checker_new(history);
    const struct judgement *judgement = checker_update(checker);
    const struct state *state = checker->state;
    /* The advice of NO_PROBLEM is empty. */
    enum problem problem = story ? story->problem : NO_PROBLEM;
    const struct violation *found =
        problem && !is_advice(problem) ? &judgement->finding : &judgement->advice[problem];
    g_autoptr(Trail) trail = trail_new(state, found, story ? story->cause_name : NULL);
    /* A saved history starts at 0, and a timeline may hold other steps of a scenario. */
    int64_t end_us = state->facts ? history_fact(history, state->facts - 1)->at_us : 0;
    struct picture picture = { state, timeline, trail,
                               .start_us = g_get_monotonic_time() - end_us };
    draw_facts(&picture);
    if (story) {
        g_autofree char *summary = story_headline(story);
        timeline_add(timeline, &(struct moment){ MOMENT_FAILURE, .label = summary,
                                                 .at_us = picture.start_us + end_us,
                                                 .remark = trail_conclude(trail),
                                                 .positions[LINE_STORED] = picture.stored });
    }
    return timeline;
}
