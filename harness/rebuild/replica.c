#include "harness/rebuild/replica.h"

#include "decoder/events/json.h"
#include "decoder/events/scalars.h"

struct replica_table {
    char *name;
    const char *const *told_key;
    GPtrArray *rows;
};

struct change {
    enum event_type type;
    uint64_t lsn;
    uint32_t xid;
    struct replica_table *table;
    GHashTable *old; /* the values by which the row is found */
    GHashTable *new;
};

struct replica {
    const char *schema;
    GHashTable *tables;
    GHashTable *unsettled; /* arrays of changes, by a name for their transaction */
    char *open;            /* the name of the one that changes now belong to, or NULL */
};

static void free_table(void *data)
{
    struct replica_table *table = data;
    g_ptr_array_unref(table->rows);
    g_free(table->name);
    g_free(table);
}

static void free_change(void *data)
{
    struct change *change = data;
    g_hash_table_unref(change->old);
    g_hash_table_unref(change->new);
    g_free(change);
}

struct replica *replica_new(const char *schema)
{
    struct replica *replica = g_new0(struct replica, 1);
    replica->schema = schema;
    replica->tables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_table);
    replica->unsettled =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return replica;
}

void replica_free(struct replica *replica)
{
    g_hash_table_unref(replica->unsettled);
    g_hash_table_unref(replica->tables);
    g_free(replica->open);
    g_free(replica);
}

static struct replica_table *table_named(struct replica *replica, const char *name)
{
    struct replica_table *table = g_hash_table_lookup(replica->tables, name);
    if (table)
        return table;
    table = g_new0(struct replica_table, 1);
    table->name = g_strdup(name);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_hash_table_insert(replica->tables, table->name, table);
    return table;
}

void replica_tell_key(struct replica *replica, const char *table, const char *const *key)
{
    table_named(replica, table)->told_key = key;
}

const GPtrArray *replica_rows(struct replica *replica, const char *table)
{
    return table_named(replica, table)->rows;
}

unsigned replica_unsettled(const struct replica *replica)
{
    return g_hash_table_size(replica->unsettled);
}

static bool is_key(const struct wal_event *event, const struct replica_table *table, size_t column)
{
    const struct column *described = &event->relation->columns[column];
    g_autofree char *name = span_dup(described->name);
    return event->payload.at ? table->told_key && g_strv_contains(table->told_key, name)
                             : described->is_key;
}

/* With `keyed_like`, only the key's values are taken. */
static void copy_values(GHashTable *to, const struct wal_event *event, const struct row *row,
                        const struct replica_table *keyed_like)
{
    for (size_t i = 0; row->present && i < MIN(row->count, event->relation->column_count); i++) {
        const struct value *value = event_row_value(event, row, i);
        if (!value || value->kind == VALUE_UNCHANGED ||
            (keyed_like && !is_key(event, keyed_like, i)))
            continue;
        GString *json = g_string_new(NULL);
        json_append_value(json, *value);
        g_hash_table_insert(to, span_dup(event->relation->columns[i].name),
                            g_string_free(json, false));
    }
}

static bool add_change(struct replica *replica, const struct wal_event *event,
                       const struct relation *relation, GError **error)
{
    if (!relation)
        return fail(error, "its table was never described");
    if (!span_is(relation->schema, replica->schema))
        return true;
    GPtrArray *changes =
        replica->open ? g_hash_table_lookup(replica->unsettled, replica->open) : NULL;
    if (!changes)
        return fail(error, "it is outside any transaction");
    g_autofree char *name = span_dup(relation->table);
    struct change *change = g_new(struct change, 1);
    *change = (struct change){ event->type,
                               event->lsn,
                               event->xid,
                               table_named(replica, name),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    g_ptr_array_add(changes, change);
    copy_values(change->new, event, &event->new, NULL);
    copy_values(change->old, event, event->old.present ? &event->old : &event->key, NULL);
    if (event->type == EVENT_UPDATE && !g_hash_table_size(change->old))
        copy_values(change->old, event, &event->new, change->table);
    return true;
}

static bool has_values(GHashTable *row, GHashTable *wanted)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, wanted);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        const char *held = g_hash_table_lookup(row, name);
        if (held && strcmp(held, value) != 0)
            return false;
    }
    return g_hash_table_size(wanted) > 0;
}

static unsigned count_nulls(GHashTable *row)
{
    unsigned count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, row);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);)
        count += strcmp(value, "null") == 0;
    return count;
}

/* Some plugins leave the NULLs of an old row out, so of several rows the emptiest is meant. */
static bool find_row(const struct change *change, guint *found)
{
    const GPtrArray *rows = change->table->rows;
    *found = rows->len;
    for (guint i = 0; i < rows->len; i++) {
        if (has_values(rows->pdata[i], change->old) &&
            (*found == rows->len || count_nulls(rows->pdata[i]) > count_nulls(rows->pdata[*found])))
            *found = i;
    }
    return *found < rows->len;
}

static void set_value(void *name, void *value, void *row)
{
    g_hash_table_insert(row, g_strdup(name), g_strdup(value));
}

static bool apply(const struct change *change, GError **error)
{
    GPtrArray *rows = change->table->rows;
    guint found = 0;
    if (change->type == EVENT_TRUNCATE)
        g_ptr_array_set_size(rows, 0);
    else if (change->type == EVENT_INSERT)
        g_ptr_array_add(rows, g_hash_table_ref(change->new));
    else if (!find_row(change, &found))
        return fail(error, "its %s at %s is of a row that the rebuilt table \"%s\" does not have",
                    event_type_name(change->type), lsn_text(change->lsn).text, change->table->name);
    else if (change->type == EVENT_DELETE)
        g_ptr_array_remove_index_fast(rows, found);
    else
        g_hash_table_foreach(change->new, set_value, rows->pdata[found]);
    return true;
}

/* Streamed transactions go by their xid, prepared ones by their gid, and plain ones need neither.
 */
static char *name_of_txn(const struct wal_event *event)
{
    if (types_include(EVENTS_TXN_START | EVENTS_TXN_END, event->type))
        return g_strdup("plain");
    if (event->type == EVENT_COMMIT_PREPARED || event->type == EVENT_ROLLBACK_PREPARED)
        return g_strdup_printf("gid %.*s", SPAN_FORMAT(event->gid));
    return g_strdup_printf("xid %u", event->xid);
}

static bool open_txn(struct replica *replica, const struct wal_event *event, GError **error)
{
    if (replica->open)
        return fail(error, "another transaction is still open");
    replica->open = name_of_txn(event);
    bool continues = event->type == EVENT_STREAM_START && !event->flags;
    if (!continues)
        g_hash_table_insert(replica->unsettled, g_strdup(replica->open),
                            g_ptr_array_new_with_free_func(free_change));
    return true;
}

static void abort_subtransaction(GPtrArray *changes, uint32_t xid)
{
    for (guint i = changes->len; i-- > 0;) {
        if (((struct change *)changes->pdata[i])->xid == xid)
            g_ptr_array_remove_index(changes, i);
    }
}

static bool settle(struct replica *replica, const struct wal_event *event, GError **error)
{
    g_autofree char *name = name_of_txn(event);
    GPtrArray *changes = g_hash_table_lookup(replica->unsettled, name);
    bool aborts = types_include(EVENTS_UNDOING, event->type);
    g_clear_pointer(&replica->open, g_free);
    if (!changes)
        return aborts || fail(error, "its transaction never began");
    if (event->type == EVENT_STREAM_ABORT && event->subxid != event->xid) {
        abort_subtransaction(changes, event->subxid);
        return true;
    }
    bool prepares = types_include(EVENTS_PREPARING, event->type);
    if (prepares)
        g_hash_table_insert(replica->unsettled,
                            g_strdup_printf("gid %.*s", SPAN_FORMAT(event->gid)),
                            g_ptr_array_ref(changes));
    for (guint i = 0; !aborts && !prepares && i < changes->len; i++) {
        if (!apply(changes->pdata[i], error))
            return false;
    }
    g_hash_table_remove(replica->unsettled, name);
    return true;
}

bool replica_take(struct replica *replica, const struct wal_event *event, GError **error)
{
    if (types_include(EVENTS_ROW, event->type))
        return add_change(replica, event, event->relation, error);
    for (size_t i = 0; i < event->table_count; i++) {
        if (!add_change(replica, event, event->tables[i].relation, error))
            return false;
    }
    if (types_include(EVENTS_TXN_BODY | ~EVENTS_DATA, event->type))
        return true;
    if (types_include(EVENTS_OPENING, event->type))
        return open_txn(replica, event, error);
    if (event->type == EVENT_RAW)
        return fail(error, "%s",
                    event->error.at ? (const char *)event->error.at
                                    : "it does not say what has changed");
    if (event->type != EVENT_STREAM_STOP)
        return settle(replica, event, error);
    g_clear_pointer(&replica->open, g_free);
    return true;
}
