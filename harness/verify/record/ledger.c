#include "harness/verify/record/ledger.h"

#include "base/units.h"
#include "harness/verify/settings/placeholders.h"

/* "wf", the nonce, the number and "z". */
enum { PREFIX_SIZE = 2 + NONCE_SIZE, DIGIT_COUNT = TOKEN_SIZE - PREFIX_SIZE - 1 };

struct ledger *ledger_new(uint64_t large_rows)
{
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){
        .large_rows = large_rows,
        .changes = g_array_new(false, true, sizeof(struct change)),
        .parts = g_ptr_array_new_with_free_func(g_free),
        .existing.name = EXISTING_ROWS,
        .extras.name = "extras",
        .sentinels = { "sentinel", .start = UINT64_MAX },
        .open = g_array_new(false, false, sizeof(unsigned)),
        .epoch = 1,
    };

    for (size_t i = 0; i < NONCE_SIZE; i++)
        ledger->nonce[i] = (char)g_random_int_range('a', 'z' + 1);
    ledger_note_progress(ledger);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    g_array_unref(ledger->changes);
    g_ptr_array_unref(ledger->parts);
    g_array_unref(ledger->open);
    g_free(ledger);
}

struct stretch *ledger_add_part(struct ledger *ledger, const struct part *part)
{
    struct stretch *stretch = g_new(struct stretch, 1);
    *stretch = (struct stretch){ part->name, part, .start = UINT64_MAX, .end = UINT64_MAX };
    g_ptr_array_add(ledger->parts, stretch);
    return stretch;
}

struct stretch *ledger_find_stretch(struct ledger *ledger, const char *name)
{
    for (guint i = 0; i < ledger->parts->len; i++) {
        struct stretch *stretch = ledger->parts->pdata[i];
        if (g_str_equal(stretch->name, name))
            return stretch;
    }
    return g_str_equal(name, EXISTING_ROWS) ? &ledger->existing : NULL;
}

static int compare_lsn_with_stretch(const void *key, const void *element)
{
    uint64_t lsn = *(const uint64_t *)key;
    const struct stretch *stretch = *(struct stretch *const *)element;
    return lsn < stretch->start ? -1 : lsn >= stretch->end;
}

struct stretch *ledger_stretch_at(const struct ledger *ledger, uint64_t lsn)
{
    struct stretch **found = ledger->parts->len
                                 ? bsearch(&lsn, ledger->parts->pdata, ledger->parts->len,
                                           sizeof(void *), compare_lsn_with_stretch)
                                 : NULL;
    return found ? *found : NULL;
}

int change_compare(const struct change *a, const struct change *b)
{
    if (!a || !b)
        return !a - !b;
    if (a->stretch->start != b->stretch->start)
        return a->stretch->start < b->stretch->start ? -1 : 1;
    return (a > b) - (a < b);
}

struct token_text token_of(const struct ledger *ledger, const struct change *change)
{
    struct token_text token;
    g_snprintf(token.text, sizeof token.text, "wf%s%0*uz", ledger->nonce, DIGIT_COUNT,
               change_number(ledger, change));
    return token;
}

/* Returns how many tokens a placeholder stands for. */
static uint64_t tokens_asked_for(const struct ledger *ledger, const char *name)
{
    uint64_t count = g_str_equal(name, "token");
    if (g_str_equal(name, "token*large"))
        count = ledger->large_rows;
    else if (g_str_has_prefix(name, "token*"))
        parse_count(name + strlen("token*"), &count);
    return MIN(count, TOKENS_MAX - ledger->changes->len);
}

char *ledger_fill(struct ledger *ledger, struct stretch *stretch, const char *text, unsigned line)
{
    GString *out = g_string_new(NULL);
    const char *rest = text;
    for (struct placeholder found; placeholder_find(text, rest, &found); rest = found.end) {
        uint64_t count = tokens_asked_for(ledger, found.name);
        g_string_append_len(out, rest, (count ? found.start : found.end) - rest);
        for (; rest < found.start; rest++)
            line += *rest == '\n';
        for (uint64_t i = 0; i < count; i++) {
            const struct change change = { stretch, stretch->token_count++, line,
                                           .is_older_than_slot = !ledger->has_slot };
            g_array_append_val(ledger->changes, change);
            g_string_append(g_string_append(out, i ? "," : ""),
                            token_of(ledger, ledger_change(ledger, ledger->changes->len - 1)).text);
        }
    }
    return g_string_free(g_string_append(out, rest), false);
}

struct change *ledger_next(const struct ledger *ledger, struct span *text)
{
    char prefix[PREFIX_SIZE] = { 'w', 'f' };
    memcpy(prefix + 2, ledger->nonce, NONCE_SIZE);
    while (text->size >= TOKEN_SIZE) {
        const uint8_t *at =
            memmem(text->at, text->size - (TOKEN_SIZE - PREFIX_SIZE), prefix, PREFIX_SIZE);
        if (!at)
            break;
        *text = span_skip(*text, (size_t)(at - text->at) + 1);
        unsigned number = 0;
        size_t end = PREFIX_SIZE;
        for (; end < TOKEN_SIZE - 1 && g_ascii_isdigit(at[end]); end++)
            number = number * 10 + (at[end] - '0');
        if (end == TOKEN_SIZE - 1 && at[end] == 'z' && number < ledger->changes->len)
            return ledger_change(ledger, number);
    }
    return NULL;
}

void ledger_note_activity(struct ledger *ledger)
{
    ledger->activity_us = g_get_monotonic_time();
}

void ledger_note_progress(struct ledger *ledger)
{
    ledger->progress_us = ledger->activity_us = g_get_monotonic_time();
}

/* New sentinels keep coming, and so would hide a consumer that is stuck. */
static void count_as_progress(struct ledger *ledger, const struct change *change, bool is_new)
{
    if (is_new && (change->stretch != &ledger->sentinels ||
                   change_number(ledger, change) < ledger->sentinels_before))
        ledger_note_progress(ledger);
}

static void rank_sending(struct ledger *ledger, struct change *change)
{
    if (change->send_rank <= ledger->ranks_from)
        change->send_rank = ++ledger->sendings;
}

static const char *table_of(const struct wal_event *event)
{
    g_autofree char *name = span_dup(event->table);
    return g_intern_string(name);
}

/* A row's changes come in the order of their LSNs, so one that is no newer is a replay. The insert
 * of a row that was copied too is no later change, but a repeat. */
static bool is_later_change(const struct ledger *ledger, const struct change *change,
                            const struct wal_event *event)
{
    if (change->sent)
        return event->lsn > change->newest_lsn;
    return change->was_copied && (types_include(EVENTS(UPDATE) | EVENTS(DELETE), event->type) ||
                                  ledger_stretch_at(ledger, event->lsn));
}

static void count_mentions(const struct ledger *ledger, struct span message,
                           const struct wal_event *event)
{
    for (struct change *change; (change = ledger_next(ledger, &message));) {
        bool is_later = is_later_change(ledger, change, event);
        change->mentions += is_later;
        change->echoes += is_later && !ledger_stretch_at(ledger, event->lsn);
        if (event->type == EVENT_DELETE && change->was_copied && !change->sent)
            change->before_delete = change->delivered;
    }
}

unsigned ledger_note_sent(struct ledger *ledger, struct span message, const struct wal_event *event)
{
    unsigned count = 0;
    const struct change *previous = NULL;
    count_mentions(ledger, message, event);
    for (struct change *change; (change = ledger_next(ledger, &message)); previous = change) {
        if (change == previous)
            continue;
        count++;
        change->newest_lsn = MAX(change->newest_lsn, event->lsn);
        rank_sending(ledger, change);
        count_as_progress(ledger, change, change->sent++ == 0);
        if (change->fate == FATE_COMMITTED)
            continue;
        unsigned number = change_number(ledger, change);
        if (change->fate != FATE_OPEN)
            g_array_append_val(ledger->open, number);
        change->fate = FATE_OPEN;
        change->op = event->type;
        change->table = table_of(event);
        change->xid = event->top_xid ? event->top_xid : event->xid;
        change->subxid = event->xid;
    }
    return count;
}

void ledger_note_copied(struct ledger *ledger, struct span message)
{
    for (struct change *change; (change = ledger_next(ledger, &message));) {
        count_as_progress(ledger, change,
                          !change->was_copied && !change->sent &&
                              change->stretch != &ledger->extras);
        /* One that is read back after it was sent is still one change. */
        change->was_copied |= !change->sent;
        rank_sending(ledger, change);
    }
}

static void note_arrival(struct ledger *ledger, struct change *change)
{
    count_as_progress(ledger, change, change->epoch != ledger->epoch);
    change->epoch = ledger->epoch;
    ledger_note_activity(ledger);
}

unsigned ledger_note_bound_for_sink(struct ledger *ledger, struct span message)
{
    unsigned count = 0;
    const struct change *previous = NULL;
    for (struct change *change; (change = ledger_next(ledger, &message)); previous = change) {
        count += change != previous;
        note_arrival(ledger, change);
    }
    return count;
}

unsigned ledger_earliest_sent(const struct ledger *ledger, struct span text)
{
    unsigned rank = UINT_MAX;
    for (const struct change *change; (change = ledger_next(ledger, &text));)
        rank = MIN(rank, change->send_rank);
    return rank;
}

void ledger_note_end(struct ledger *ledger, uint32_t xid, uint32_t subxid, enum fate fate,
                     uint64_t commit_lsn)
{
    ledger->commits++;
    for (guint i = ledger->open->len; i-- > 0;) {
        struct change *change = ledger_change(ledger, g_array_index(ledger->open, unsigned, i));
        /* Not every plugin names the transaction in every message. */
        bool is_other = xid && change->xid && change->xid != xid;
        if (is_other || (subxid && change->subxid != subxid))
            continue;
        change->fate = fate;
        change->commit_lsn = commit_lsn;
        change->commit_rank = ledger->commits;
        g_array_remove_index_fast(ledger->open, i);
    }
}

void ledger_note_survivors(struct ledger *ledger, struct span rows)
{
    for (struct change *change; (change = ledger_next(ledger, &rows));)
        change->survives = true;
}

unsigned ledger_note_delivered(struct ledger *ledger, struct span text)
{
    unsigned news = 0;
    for (struct change *change; (change = ledger_next(ledger, &text));) {
        if (++change->delivered <= change->most_delivered)
            continue;
        news++;
        change->most_delivered = change->delivered;
        count_as_progress(ledger, change,
                          change->delivered <= 1 + change->mentions - change->echoes);
        if (!change->delivery_rank)
            change->delivery_rank = ++ledger->first_deliveries;
        unsigned number = change_number(ledger, change);
        if (change->stretch == &ledger->sentinels)
            ledger->sentinels_arrived = MAX(ledger->sentinels_arrived, number + 1);
        note_arrival(ledger, change);
    }
    return news;
}

void ledger_forget_deliveries(struct ledger *ledger)
{
    for (guint i = 0; i < ledger->changes->len; i++)
        ledger_change(ledger, i)->delivered = 0;
}
