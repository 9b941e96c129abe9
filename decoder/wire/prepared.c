#include "decoder/wire/prepared.h"

enum { GENERATION_SIZE_MAX = 4 << 20, ENTRY_OVERHEAD = 128 };

enum name_kind { NAME_OF_STATEMENT = 'S', NAME_OF_PORTAL = 'P' };

/* Shared by its own name and those of its portals. */
struct statement {
    bool has_run;
    bool has_text;
    size_t size;
    uint8_t text[];
};

static struct statement *statement_new(struct span text)
{
    struct statement *statement = g_rc_box_alloc0(sizeof *statement + text.size);
    statement->has_text = text.at != NULL;
    statement->size = text.size;
    if (text.size)
        memcpy(statement->text, text.at, text.size);
    return statement;
}

/* The server, too, looks only at a name's first 63 bytes. */
static char *key_of(enum name_kind kind, struct span name)
{
    return g_strdup_printf("%c%.*s", kind, SPAN_FORMAT(span_first(name, 63)));
}

/* Takes over the reference to `statement`. */
static void store(struct prepared *prepared, enum name_kind kind, struct span name,
                  struct statement *statement)
{
    if (!prepared->recent || prepared->recent_size > GENERATION_SIZE_MAX) {
        g_clear_pointer(&prepared->older, g_hash_table_unref);
        prepared->older = prepared->recent;
        prepared->recent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_rc_box_release);
        prepared->recent_size = 0;
    }
    prepared->recent_size += ENTRY_OVERHEAD + statement->size;
    g_hash_table_replace(prepared->recent, key_of(kind, name), statement);
}

/* Removes the name, and hands over its reference. Returns NULL if it is not known. */
static struct statement *take(struct prepared *prepared, enum name_kind kind, struct span name)
{
    g_autofree char *key = key_of(kind, name);
    GHashTable *generations[] = { prepared->recent, prepared->older };
    for (size_t i = 0; i < G_N_ELEMENTS(generations) && generations[i]; i++) {
        g_autofree void *old_key = NULL;
        void *found = NULL;
        if (!g_hash_table_steal_extended(generations[i], key, &old_key, &found))
            continue;
        if (generations[i] == prepared->recent)
            prepared->recent_size -= ENTRY_OVERHEAD + ((struct statement *)found)->size;
        return found;
    }
    return NULL;
}

static void replace(struct prepared *prepared, enum name_kind kind, struct span name,
                    struct statement *statement)
{
    struct statement *old = take(prepared, kind, name);
    g_clear_pointer(&old, g_rc_box_release);
    store(prepared, kind, name, statement);
}

/* A statement can also come from SQL's PREPARE, and so be unknown. */
static void bind_portal(struct prepared *prepared, struct span portal, struct span name)
{
    struct statement *statement = name.at ? take(prepared, NAME_OF_STATEMENT, name) : NULL;
    if (statement) {
        store(prepared, NAME_OF_STATEMENT, name, g_rc_box_acquire(statement));
    } else {
        statement = statement_new((struct span){ 0 });
        statement->has_run = true;
    }
    replace(prepared, NAME_OF_PORTAL, portal, statement);
}

void prepared_note(struct prepared *prepared, const struct frame *frame)
{
    struct cursor cursor = { .rest = frame_body(frame) };
    struct span name = cursor_string(&cursor);
    if (cursor.failed)
        return;
    struct span second = cursor_string(&cursor);
    if (cursor.failed)
        second = (struct span){ 0 };
    if (frame->type == FRAME_BIND)
        bind_portal(prepared, name, second);
    else
        replace(prepared, NAME_OF_STATEMENT, name,
                statement_new(frame->size <= PREPARED_SIZE_MAX ? second : (struct span){ 0 }));
}

void prepared_execute(struct prepared *prepared, const struct frame *frame, struct wal_event *event)
{
    struct span portal = cursor_string(&(struct cursor){ .rest = frame_body(frame) });
    g_clear_pointer(&prepared->executed, g_rc_box_release);
    struct statement *statement = portal.at ? take(prepared, NAME_OF_PORTAL, portal) : NULL;
    prepared->executed = statement;
    if (!statement) {
        event->step = QUERY_FETCH;
        return;
    }
    event->step = statement->has_run ? QUERY_LATER_RUN : QUERY_FIRST_RUN;
    statement->has_run = true;
    if (statement->has_text)
        event->content = (struct span){ statement->text, statement->size };
}

void prepared_clear(struct prepared *prepared)
{
    g_clear_pointer(&prepared->recent, g_hash_table_unref);
    g_clear_pointer(&prepared->older, g_hash_table_unref);
    g_clear_pointer(&prepared->executed, g_rc_box_release);
}
