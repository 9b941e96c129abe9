#include "proxy/relay/skim.h"

enum {
    PAYLOAD_OFFSET = FRAME_HEADER_SIZE + XLOG_HEADER_SIZE,
    /* Each length leads to the next, so without a hint every frame would wait for the cache. */
    PREFETCH_DISTANCE = 1024,
    VERDICT_COUNT = 16,
};

/* The row types of one table that no rule can match. */
struct verdict {
    uint32_t oid;
    event_types passable;
};

static event_types types_wanted_of_table(const struct relay *relay, uint32_t oid)
{
    const struct relation *relation = context_find_relation(&relay->session.stream->context, oid);
    if (!relation)
        return EVENTS_ROW;
    const struct origin origin = relay_origin(relay);
    const GPtrArray *rules = relay->rules->for_messages;
    event_types wanted = 0;
    for (guint i = 0; i < rules->len; i++) {
        const struct pattern *pattern = &((const struct rule *)rules->pdata[i])->pattern;
        if ((pattern->types & EVENTS_ROW & ~wanted) &&
            pattern_may_match_table(pattern, &origin, relation))
            wanted |= pattern->types;
    }
    return wanted;
}

/* Returns the size of the XLogData frame at `at`, or 0 unless it is whole and has a full head. */
static inline size_t xlog_frame_size(const uint8_t *at, const uint8_t *end)
{
    if (end - at < FRAME_HEAD_SIZE || at[0] != FRAME_COPY_DATA ||
        at[FRAME_HEADER_SIZE] != TAG_XLOG_DATA)
        return 0;
    size_t size = (size_t)load_u32(at + 1) + 1;
    return size >= FRAME_HEAD_SIZE && size <= (size_t)(end - at) ? size : 0;
}

/* Passes rows for as long as they have the tag and the table of the one at `at`. It is kept out of
 * its large callers, so that its few values stay in registers. */
__attribute__((noinline)) static const uint8_t *pass_alike(const uint8_t *at, const uint8_t *end,
                                                           size_t oid_offset, uint64_t *counts)
{
    const uint8_t tag = at[PAYLOAD_OFFSET];
    const uint8_t *oid = at + oid_offset;
    uint64_t count = 0;
    for (size_t size; (size = xlog_frame_size(at, end)); at += size, count++) {
        if (at[PAYLOAD_OFFSET] != tag || memcmp(at + oid_offset, oid, sizeof(uint32_t)) != 0)
            break;
        __builtin_prefetch((const void *)((uintptr_t)at + PREFETCH_DISTANCE));
    }
    *counts += count;
    return at;
}

/* A run holds no relation message and sees no change of rules, so its verdicts cannot go stale. */
static size_t skim_pgoutput_rows(const struct relay *relay, struct span input, event_types watched)
{
    const struct stream *stream = relay->session.stream;
    const size_t oid_offset = PAYLOAD_OFFSET + 1 + (stream->context.in_block ? 4 : 0);
    const uint8_t *end = input.at + input.size;
    struct verdict verdicts[VERDICT_COUNT] = { 0 };

    const uint8_t *at = input.at;
    for (enum event_type type; xlog_frame_size(at, end);
         at = pass_alike(at, end, oid_offset, &relay->journal->messages[type])) {
        type = stream->type_of_tag[at[PAYLOAD_OFFSET]];
        if (!types_include(EVENTS_ROW & ~watched, type))
            break;
        if (!types_include(relay->rules->message_types, type))
            continue;
        uint32_t oid = load_u32(at + oid_offset);
        struct verdict *verdict = &verdicts[oid % VERDICT_COUNT];
        if (verdict->oid != oid)
            *verdict = (struct verdict){ oid, ~types_wanted_of_table(relay, oid) };
        if (!types_include(verdict->passable, type))
            break;
    }
    return (size_t)(at - input.at);
}

static size_t count_frames(const struct flow *flow, struct span run)
{
    const struct relay *relay = flow->relay;
    struct frame frame;
    for (struct span rest = run; frame_find(rest, &frame) == FRAME_FOUND;
         rest = span_skip(rest, frame.size))
        relay->journal->messages[session_classify(&relay->session, flow->from, &frame)]++;
    return run.size;
}

size_t skim(const struct flow *flow, struct span input, event_types watched)
{
    const struct relay *relay = flow->relay;
    const struct stream *stream = relay->session.stream;
    size_t size = 0;
    if (flow->from == SIDE_SERVER && stream && stream->plugin == &plugin_pgoutput)
        size = skim_pgoutput_rows(relay, input, watched);
    struct span rest = span_skip(input, size);
    size_t skipped =
        session_skip(&relay->session, flow->from, rest, watched | relay->rules->message_types);
    return size + count_frames(flow, span_first(rest, skipped));
}
