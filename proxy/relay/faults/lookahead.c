#include "proxy/relay/faults/lookahead.h"

#include "decoder/wire/frame.h"

struct lookahead {
    struct stream *stream;
    size_t scanned;
    bool saw_begin;
    GPtrArray *undecided;
    GHashTable *matched;
};

struct lookahead *lookahead_new(const struct stream *stream, const GPtrArray *rules)
{
    struct lookahead *lookahead = g_new0(struct lookahead, 1);
    lookahead->stream = stream_new_ahead_of(stream);
    lookahead->undecided = g_ptr_array_copy((GPtrArray *)rules, NULL, NULL);
    lookahead->matched = g_hash_table_new(NULL, NULL);
    return lookahead;
}

void lookahead_free(struct lookahead *lookahead)
{
    if (!lookahead)
        return;
    stream_free(lookahead->stream);
    g_ptr_array_unref(lookahead->undecided);
    g_hash_table_unref(lookahead->matched);
    g_free(lookahead);
}

static enum prospect judge(const struct lookahead *lookahead, const struct pattern *pattern,
                           const struct origin *origin, const struct wal_event *event)
{
    if (!lookahead->saw_begin)
        return pattern_judge_begin(pattern, origin, event);
    if (types_include(EVENTS_TXN_START, event->type))
        return CANNOT_MATCH;
    if (pattern_matches(pattern, origin, event))
        return MATCHES;
    return types_include(EVENTS_TXN_END, event->type) ? CANNOT_MATCH : DEPENDS_ON_REST;
}

static void scan_event(struct lookahead *lookahead, const struct origin *origin,
                       const struct wal_event *event)
{
    for (guint i = lookahead->undecided->len; i-- > 0;) {
        struct rule *rule = lookahead->undecided->pdata[i];
        enum prospect prospect = judge(lookahead, &rule->pattern, origin, event);
        if (prospect == MATCHES)
            g_hash_table_add(lookahead->matched, rule);
        if (prospect != DEPENDS_ON_REST)
            g_ptr_array_remove_index_fast(lookahead->undecided, i);
    }
    lookahead->saw_begin = true;
}

static void scan_message(struct lookahead *lookahead, const struct origin *origin, struct span body)
{
    struct wal_event event;
    stream_read(lookahead->stream, SIDE_SERVER, body, &event);
    do
        scan_event(lookahead, origin, &event);
    while (lookahead->undecided->len && stream_read_next(lookahead->stream, &event));
}

bool lookahead_scan(struct lookahead *lookahead, const struct origin *origin, struct span input)
{
    while (lookahead->undecided->len) {
        struct frame frame;
        enum frame_status status = frame_find(span_skip(input, lookahead->scanned), &frame);
        if (status == FRAME_INVALID)
            break;
        if (status == FRAME_INCOMPLETE || !frame_is_whole(&frame))
            return false;
        if (frame.type == FRAME_COPY_DATA)
            scan_message(lookahead, origin, frame_body(&frame));
        else if (frame.type != FRAME_NOTICE)
            break;
        lookahead->scanned += frame.size;
    }
    return true;
}

bool lookahead_matched(const struct lookahead *lookahead, const struct rule *rule)
{
    return g_hash_table_contains(lookahead->matched, rule);
}
