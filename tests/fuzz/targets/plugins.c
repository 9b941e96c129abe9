/* Each output plugin, on a run of payloads. Every event must print as JSON, and encode to the bytes
 * that it was read from. */
#include "decoder/events/json.h"
#include "tests/fuzz/seeds.h"

enum { MESSAGES_IN_A_SEED = 8 };

static void check_payload(struct stream *stream, struct span payload)
{
    g_autoptr(GByteArray) encoded = g_byte_array_new();
    g_autoptr(GString) json = g_string_new(NULL);
    struct span body = { g_malloc0(XLOG_HEADER_SIZE + payload.size),
                         XLOG_HEADER_SIZE + payload.size };
    g_autofree uint8_t *bytes = (uint8_t *)body.at;
    bytes[0] = TAG_XLOG_DATA;
    if (payload.size)
        memcpy(bytes + XLOG_HEADER_SIZE, payload.at, payload.size);

    struct wal_event event;
    stream_read(stream, SIDE_SERVER, body, &event);
    stream_encode(stream, &event, encoded);
    g_assert_cmpmem(encoded->data, encoded->len, body.at, body.size);
    do {
        json_append_event(g_string_truncate(json, 0), &event);
        require_json(span_of_string(json));
    } while (stream_read_next(stream, &event));
}

/* One stream in four has to recognise the plugin, as in a capture that starts half way. */
static void run_plugin(const struct plugin *plugin, struct span input)
{
    g_autoptr(GPtrArray) payloads = split_parts(input);
    g_autoptr(Stream) stream = input.size % 4 ? stream_new(plugin) : stream_new_joined();
    for (guint i = 0; i < payloads->len; i++)
        check_payload(stream, span_of_bytes(payloads->pdata[i]));
}

struct harvest {
    const struct plugin *plugin;
    GPtrArray *seeds;
    unsigned count;
    GByteArray *description; /* the last, without which the rows of a seed would mean little */
};

static void add_payload(const struct session *session, const struct frame *frame,
                        const struct wal_event *event, void *context)
{
    struct harvest *harvest = context;
    if (!types_include(EVENTS_DATA, event->type) || session->stream->plugin != harvest->plugin)
        return;
    struct span payload = span_skip(frame_body(frame), XLOG_HEADER_SIZE);
    if (harvest->count++ % MESSAGES_IN_A_SEED == 0)
        add_seed(harvest->seeds, span_of_array(harvest->description));
    put_part(harvest->seeds->pdata[harvest->seeds->len - 1], payload);
    if (event->type == EVENT_RELATION)
        put_part(g_byte_array_set_size(harvest->description, 0), payload);
}

static void add_payloads(const struct plugin *plugin, GPtrArray *seeds)
{
    g_autoptr(GByteArray) description = g_byte_array_new();
    visit_captured_events(add_payload, &(struct harvest){ plugin, seeds, 0, description });
}

#define FUZZ_PLUGIN(name)                                                                          \
    static void run_##name(struct span input)                                                      \
    {                                                                                              \
        run_plugin(&plugin_##name, input);                                                         \
    }                                                                                              \
    static void seed_##name(GPtrArray *seeds)                                                      \
    {                                                                                              \
        add_payloads(&plugin_##name, seeds);                                                       \
    }                                                                                              \
    FUZZ_TARGET(name, run_##name, seed_##name)

FUZZ_PLUGIN(pgoutput)
FUZZ_PLUGIN(test_decoding)
FUZZ_PLUGIN(wal2json)
FUZZ_PLUGIN(decoderbufs)
