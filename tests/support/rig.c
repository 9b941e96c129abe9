#include "tests/support/rig.h"

#include "base/units.h"
#include "tests/support/script.h"

struct mark {
    size_t offset;
    int64_t pause_us; /* zero for a stop */
};

static void add_mark(struct rig_end *end, int64_t pause_us)
{
    g_array_append_val(end->marks, ((struct mark){ end->received->len, pause_us }));
}

/* Mostly a few bytes, so that every boundary is met. */
static size_t random_part(GRand *random, size_t size)
{
    size_t most = (size_t)1 << g_rand_int_range(random, 0, 14);
    size_t part = 1 + g_rand_int(random) % most;
    return MIN(size, part);
}

static size_t receive(void *context, const struct iovec *pieces, int count)
{
    struct rig_end *end = context;
    size_t room = end->rig->random ? random_part(end->rig->random, SIZE_MAX) : SIZE_MAX;
    if (end->is_full)
        return 0;
    if (end->rig->now_us > end->last_us)
        add_mark(end, end->rig->now_us - end->last_us);
    end->last_us = end->rig->now_us;
    size_t taken = 0;
    for (int i = 0; i < count; i++) {
        struct span piece = { pieces[i].iov_base, MIN(pieces[i].iov_len, room - taken) };
        put_span(end->received, piece);
        taken += piece.size;
    }
    g_array_append_val(end->writes, taken);
    return taken;
}

static void keep_note(void *context, const char *line)
{
    g_string_append_printf(((struct rig *)context)->notes, "%s\n", line);
}

static void keep_record(void *context, const char *line)
{
    g_string_append_printf(((struct rig *)context)->log, "%s\n", line);
}

void rig_add_rules(struct rig *rig, const char *rules)
{
    g_auto(GStrv) lines = g_strsplit(rules, ";", -1);
    g_autoptr(GError) error = NULL;
    for (char **line = lines; *line; line++) {
        if (!rule_set_add(rig->rules, *line, &error))
            g_error("%s", error->message);
    }
}

struct rule *rig_rule(const struct rig *rig, unsigned id)
{
    return rig->rules->all->pdata[id - 1];
}

struct rig *rig_new(const char *rules, bool keeps_log)
{
    struct rig *rig = g_new0(struct rig, 1);
    rig->rules = rule_set_new(1);
    rig->notes = g_string_new(NULL);
    rig->log = g_string_new(NULL);
    rig->story = g_string_new(NULL);
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)
        rig->ends[side] = (struct rig_end){ .rig = rig,
                                            .received = g_byte_array_new(),
                                            .marks = g_array_new(0, 0, sizeof(struct mark)),
                                            .writes = g_array_new(0, 0, sizeof(size_t)) };
    journal_init(&rig->journal, (struct journal_sink){ .note = keep_note,
                                                       .record = keeps_log ? keep_record : NULL,
                                                       .context = rig });
    relay_init(&rig->relay,
               &(struct relay_setup){ .id = 1,
                                      .client_name = "the rig",
                                      .rules = rig->rules,
                                      .journal = &rig->journal,
                                      .write = receive,
                                      .writer_contexts = { &rig->ends[0], &rig->ends[1] } });
    rig_add_rules(rig, rules);
    return rig;
}

struct rig *rig_new_streaming(const char *rules, bool keeps_log)
{
    struct rig *rig = rig_new("", keeps_log);
    g_autoptr(GByteArray) request = g_byte_array_new();
    script_put_startup(request, "database");
    script_put_query(request, SCRIPT_START_REPLICATION);
    rig_send(rig, SIDE_CLIENT, span_of_array(request));
    rig_send(rig, SIDE_SERVER, (struct span){ (const uint8_t *)"W\0\0\0\7\0\0\0", 8 });
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        g_byte_array_set_size(rig->ends[side].received, 0);
        g_array_set_size(rig->ends[side].writes, 0);
    }
    rig_add_rules(rig, rules);
    return rig;
}

void rig_free(struct rig *rig)
{
    relay_clear(&rig->relay);
    journal_clear(&rig->journal);
    rule_set_free(rig->rules);
    for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++) {
        g_byte_array_unref(rig->ends[side].received);
        g_array_unref(rig->ends[side].marks);
        g_array_unref(rig->ends[side].writes);
    }
    g_string_free(rig->notes, true);
    g_string_free(rig->log, true);
    g_string_free(rig->story, true);
    g_free(rig);
}

/* A freeze is marked and then passed. Returns when the flow is next due. */
static int64_t run_flow(struct rig *rig, enum side from)
{
    struct outbox *outbox = &rig->relay.flows[from].outbox;
    struct rig_end *end = &rig->ends[side_opposite(from)];
    while (!rig->closed) {
        flow_feed(&rig->relay.flows[from], (struct span){ 0 }, rig->now_us);
        if (outbox->state == OUTBOX_STOPPED) {
            const struct rule *rule = NULL;
            if (!flow_take_stop(&rig->relay.flows[from], &rule))
                continue;
            add_mark(end, 0);
            rig->closed = !rule || rule->action != ACTION_FREEZE;
        } else if (outbox->state != OUTBOX_BLOCKED || end->is_full) {
            return outbox->wake_us;
        }
    }
    return NEVER;
}

static int64_t run_flows(struct rig *rig)
{
    int64_t client_due_us = run_flow(rig, SIDE_CLIENT);
    int64_t server_due_us = run_flow(rig, SIDE_SERVER);
    return MIN(client_due_us, server_due_us);
}

void rig_run(struct rig *rig)
{
    for (int64_t due_us; (due_us = run_flows(rig)) != NEVER;)
        rig->now_us = due_us;
}

/* Each read is in memory of its own, so that the sanitizer sees any use of it afterwards. */
void rig_send(struct rig *rig, enum side from, struct span bytes)
{
    while (bytes.size && !rig->closed) {
        size_t size = rig->random ? random_part(rig->random, bytes.size) : bytes.size;
        uint8_t *read = g_memdup2(bytes.at, size);
        flow_feed(&rig->relay.flows[from], (struct span){ read, size }, rig->now_us);
        g_free(read);
        bytes = span_skip(bytes, size);
        run_flows(rig);
    }
    rig_run(rig);
}

void rig_play(struct rig *rig, enum side from, const char *script)
{
    g_autoptr(GByteArray) bytes = script_bytes(script);
    rig_send(rig, from, span_of_array(bytes));
}

/* Tells the marks before `limit`, from the one at `*next` on. */
static void tell_marks(GString *story, const GArray *marks, guint *next, size_t limit)
{
    for (; *next < marks->len; ++*next) {
        const struct mark *mark = &g_array_index(marks, struct mark, *next);
        if (mark->offset >= limit)
            return;
        if (mark->pause_us)
            g_string_append_printf(story, "+%s ", duration_text(mark->pause_us).text);
        else
            g_string_append(story, "| ");
    }
}

const char *rig_story(struct rig *rig, enum side to)
{
    const struct rig_end *end = &rig->ends[to];
    GString *story = g_string_truncate(rig->story, 0);
    guint next = 0;
    for (size_t offset = 0, size = 0; offset < end->received->len; offset += size) {
        struct span rest = span_skip(span_of_array(end->received), offset);
        size = rest.size >= 5 ? 1 + (size_t)load_u32(rest.at + 1) : 5;
        tell_marks(story, end->marks, &next, offset + 1);
        bool interrupted = next < end->marks->len &&
                           g_array_index(end->marks, struct mark, next).offset < offset + size;
        g_string_append(story, interrupted || size > rest.size ? "~ " : "");
        tell_marks(story, end->marks, &next, offset + size);
        if (size <= rest.size) {
            script_append_word(story, span_first(rest, size));
            g_string_append_c(story, ' ');
        }
    }
    tell_marks(story, end->marks, &next, SIZE_MAX);
    return g_strchomp(story->str);
}
