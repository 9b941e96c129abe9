#include "harness/rebuild/churn.h"

enum { TXN_TABLES = 2, TABLE_ROWS_MAX = 300, SAVEPOINT_DEPTH_MAX = 2 };

enum txn_trait {
    TXN_LARGE = 1 << 0, /* over the least logical_decoding_work_mem, so it can be streamed */
    TXN_ROLLED_BACK = 1 << 1,
    TXN_PREPARED = 1 << 2,
    TXN_INTERRUPTED = 1 << 3, /* another runs in the middle of it */
};

static const unsigned txn_round[CHURN_ROUND] = {
    0,
    TXN_INTERRUPTED,
    TXN_PREPARED,
    TXN_LARGE | TXN_INTERRUPTED,
    TXN_ROLLED_BACK,
    TXN_PREPARED | TXN_LARGE,
    0,
    TXN_PREPARED | TXN_ROLLED_BACK,
    TXN_LARGE | TXN_ROLLED_BACK,
    0,
};

struct txn {
    unsigned session;
    unsigned traits;
    struct table *tables[TXN_TABLES];
};

struct writer {
    const struct churn_plan *plan;
    struct churn *workload;
    GArray *out;
    struct supply supply;
    bool is_taken[TABLE_KIND_COUNT];
    unsigned tables_taken;
    struct txn prepared; /* the one that awaits its outcome, if its traits say so */
};

static unsigned below(struct writer *writer, unsigned limit)
{
    return (unsigned)g_rand_int_range(writer->supply.random, 0, (gint32)limit);
}

G_GNUC_PRINTF(3, 4)
static void say(struct writer *writer, unsigned session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct churn_statement statement = { session, g_strdup_vprintf(format, arguments) };
    va_end(arguments);
    g_array_append_val(writer->out, statement);
}

/* Each of these writes one change to a table. */
typedef void (*change)(struct writer *writer, unsigned session, struct table *table);

#define NAME(thing) quoted(&(thing)->name).text
#define SOME_ROWS " where id in (select id from %s order by md5(id || '%u') limit 3)"

static void insert_rows(struct writer *writer, unsigned session, struct table *table)
{
    say(writer, session, "insert into %s select from generate_series(0, %u)", NAME(table),
        below(writer, 6));
}

static void update_column(struct writer *writer, unsigned session, struct table *table)
{
    const struct table_column *column = &table->columns[below(writer, table->column_count)];
    say(writer, session, "update %s set %s = default" SOME_ROWS, NAME(table), NAME(column),
        NAME(table), below(writer, 1000));
}

static void update_key(struct writer *writer, unsigned session, struct table *table)
{
    const char *column = below(writer, 2) ? "id" : "k";
    say(writer, session, "update %s set %s = default" SOME_ROWS, NAME(table), column, NAME(table),
        below(writer, 1000));
}

static void delete_rows(struct writer *writer, unsigned session, struct table *table)
{
    say(writer, session, "delete from %s" SOME_ROWS, NAME(table), NAME(table), below(writer, 1000));
}

/* Where a key forbids equal rows, the rows go first. */
static void insert_again(struct writer *writer, unsigned session, struct table *table)
{
    const char *source = *table_key(table) ? "delete" : "select *";
    say(writer, session, "with again as (%s from %s" SOME_ROWS "%s) insert into %s table again",
        source, NAME(table), NAME(table), below(writer, 1000),
        *table_key(table) ? " returning *" : "", NAME(table));
}

static void truncate_table(struct writer *writer, unsigned session, struct table *table)
{
    if (writer->plan->may_truncate && below(writer, 3) == 0)
        say(writer, session, "truncate %s restart identity", NAME(table));
    insert_rows(writer, session, table);
}

static void emit_message(struct writer *writer, unsigned session, struct table *table G_GNUC_UNUSED)
{
    say(writer, session, "select pg_logical_emit_message(%s, 'a, sz: 1', E'\"]}\\n')",
        below(writer, 2) ? "true" : "false");
}

/* DDL is not decoded, so the values that a new column starts with have to be written again. */
static void add_column(struct writer *writer, unsigned session, struct table *table)
{
    const struct table_column column = table_column_new(&writer->supply);
    table->columns[table->column_count++] = column;
    g_autoptr(GString) definition = g_string_new(NULL);
    g_autoptr(GString) fallback = g_string_new(NULL);
    append_column_definition(definition, &column);
    append_column_default(fallback, &column);
    if (below(writer, 2))
        say(writer, session, "alter table %s add %s; alter table %s alter %s set%s", NAME(table),
            definition->str, NAME(table), NAME(&column), fallback->str);
    else
        say(writer, session, "alter table %s add %s%s; update %s set %s = default", NAME(table),
            definition->str, fallback->str, NAME(table), NAME(&column));
}

static void drop_column(struct writer *writer, unsigned session, struct table *table)
{
    struct table_column *column = &table->columns[1 + below(writer, table->column_count - 1)];
    say(writer, session, "alter table %s drop %s", NAME(table), NAME(column));
    *column = table->columns[--table->column_count];
}

static void create_table(struct writer *writer, unsigned session, enum table_kind kind)
{
    struct table *table = &writer->workload->tables[kind];
    *table = table_new(kind, &writer->supply);
    g_array_append_val(writer->workload->all_tables, *table);
    g_autoptr(GString) sql = g_string_new(NULL);
    append_create_table(sql, table);
    say(writer, session, "%s", sql->str);
}

static void alter_table(struct writer *writer, unsigned session, struct table *table)
{
    enum { FEW_COLUMNS = 3, MANY_COLUMNS = 8 };
    enum { ADD_COLUMN, DROP_COLUMN, SWITCH_IDENTITY, REPLACE_TABLE };
    unsigned choice =
        below(writer, 1 + (table->kind == TABLE_CHANGING ? REPLACE_TABLE : DROP_COLUMN));
    if (choice == ADD_COLUMN && table->column_count < MANY_COLUMNS) {
        add_column(writer, session, table);
    } else if (choice == DROP_COLUMN && table->column_count > FEW_COLUMNS) {
        drop_column(writer, session, table);
    } else if (choice == SWITCH_IDENTITY) {
        say(writer, session, "alter table %s replica identity %s", NAME(table),
            below(writer, 2) ? "full" : "default");
    } else if (choice == REPLACE_TABLE) {
        say(writer, session, "drop table %s", NAME(table));
        create_table(writer, session, TABLE_CHANGING);
    }
    insert_rows(writer, session, table);
}

#define KIND(name) (1U << TABLE_##name)
#define ANY_KIND (KIND(KIND_COUNT) - 1)
#define WITH_IDENTITY (ANY_KIND & ~KIND(NO_IDENTITY))

static const struct {
    change write;
    unsigned kinds;
} changes[] = {
    { insert_rows, ANY_KIND },
    { insert_rows, ANY_KIND },
    { update_column, WITH_IDENTITY },
    { update_column, WITH_IDENTITY },
    { update_key, WITH_IDENTITY },
    { delete_rows, WITH_IDENTITY },
    { insert_again, WITH_IDENTITY },
    { truncate_table, ANY_KIND },
    { emit_message, ANY_KIND },
    { alter_table, KIND(LONG_KEY) | KIND(BY_INDEX) | KIND(CHANGING) },
    { alter_table, KIND(CHANGING) },
};

/* The tables stay small, so that time grows only with the number of transactions. */
static void insert_many(struct writer *writer, unsigned session, struct table *table)
{
    unsigned count = table->kind == TABLE_OF_ARRAYS    ? 20
                     : table->kind == TABLE_OF_SCALARS ? 60
                                                       : 130;
    say(writer, session, "insert into %s select from generate_series(1, %u)", NAME(table), count);
    if (table->kind != TABLE_NO_IDENTITY)
        say(writer, session, "delete from %s where id < (select max(id) from %s) - %d", NAME(table),
            NAME(table), TABLE_ROWS_MAX);
}

static void write_changes(struct writer *writer, const struct txn *txn, unsigned depth);

static void write_savepoint(struct writer *writer, const struct txn *txn, unsigned depth,
                            bool is_undone)
{
    const struct table before[TXN_TABLES] = { *txn->tables[0], *txn->tables[1] };
    say(writer, txn->session, "savepoint s");
    if (depth == 0 && (txn->traits & TXN_LARGE))
        insert_many(writer, txn->session, txn->tables[is_undone]);
    write_changes(writer, txn, depth + 1);
    say(writer, txn->session, "%srelease s", is_undone ? "rollback to s; " : "");
    for (unsigned i = 0; is_undone && i < TXN_TABLES; i++)
        *txn->tables[i] = before[i];
}

static void write_changes(struct writer *writer, const struct txn *txn, unsigned depth)
{
    for (unsigned left = 2 + below(writer, 4); left > 0; left--) {
        struct table *table = txn->tables[below(writer, TXN_TABLES)];
        unsigned choice = below(writer, G_N_ELEMENTS(changes));
        if (changes[choice].kinds & 1U << table->kind)
            changes[choice].write(writer, txn->session, table);
    }
    if (depth < SAVEPOINT_DEPTH_MAX && below(writer, 3) == 0 &&
        (depth || !(txn->traits & TXN_LARGE)))
        write_savepoint(writer, txn, depth, below(writer, 2));
}

/* The tables take turns too. */
static struct table *take_table(struct writer *writer)
{
    while (writer->is_taken[writer->tables_taken % TABLE_KIND_COUNT])
        writer->tables_taken++;
    unsigned kind = writer->tables_taken++ % TABLE_KIND_COUNT;
    writer->is_taken[kind] = true;
    return &writer->workload->tables[kind];
}

static void release_tables(struct writer *writer, const struct txn *txn)
{
    for (unsigned i = 0; i < TXN_TABLES; i++)
        writer->is_taken[txn->tables[i]->kind] = false;
}

static void settle_prepared(struct writer *writer)
{
    if (!writer->prepared.traits)
        return;
    say(writer, 0, "%s prepared E'it''s \\\\ %u'",
        writer->prepared.traits & TXN_ROLLED_BACK ? "rollback" : "commit", writer->plan->seed);
    release_tables(writer, &writer->prepared);
    writer->prepared.traits = 0;
}

static void write_txn(struct writer *writer, unsigned session, unsigned traits)
{
    if (traits & TXN_PREPARED)
        settle_prepared(writer);
    struct txn txn = { .session = session, .traits = traits };
    struct table before[TXN_TABLES];
    for (unsigned i = 0; i < TXN_TABLES; i++)
        before[i] = *(txn.tables[i] = take_table(writer));

    say(writer, session, "begin");
    insert_rows(writer, session, txn.tables[0]);
    write_changes(writer, &txn, 0);
    if (traits & TXN_LARGE)
        write_savepoint(writer, &txn, 0, true);
    if (traits & TXN_INTERRUPTED)
        write_txn(writer, session + 1, below(writer, 4) ? 0 : traits & TXN_LARGE);
    if (traits & TXN_LARGE)
        write_savepoint(writer, &txn, 0, false);
    write_changes(writer, &txn, 0);

    for (unsigned i = 0; (traits & TXN_ROLLED_BACK) && i < TXN_TABLES; i++)
        *txn.tables[i] = before[i];
    if (traits & TXN_PREPARED) {
        say(writer, session, "prepare transaction E'it''s \\\\ %u'", writer->plan->seed);
        writer->prepared = txn;
    } else {
        say(writer, session, traits & TXN_ROLLED_BACK ? "rollback" : "commit");
        release_tables(writer, &txn);
    }
}

static void write_setup(struct writer *writer)
{
    for (unsigned session = 0; session < CHURN_SESSIONS; session++)
        say(writer, session,
            "set search_path = " REBUILD_SCHEMA_SQL ", " REBUILD_TYPES_SCHEMA
            "; select setseed(%u / 1e6)",
            below(writer, 1000000));
    g_autoptr(GString) sql = g_string_new(NULL);
    append_schema_setup(sql, writer->plan->major);
    say(writer, 0, "%s; create table \"" CHURN_END_TABLE "\" (id int)", sql->str);
    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
        create_table(writer, 0, kind);
}

static void clear_statement(void *statement)
{
    g_free(((struct churn_statement *)statement)->sql);
}

static GArray *new_statements(void)
{
    GArray *statements = g_array_new(false, false, sizeof(struct churn_statement));
    g_array_set_clear_func(statements, clear_statement);
    return statements;
}

struct churn *churn_new(const struct churn_plan *plan)
{
    struct churn *workload = g_new0(struct churn, 1);
    workload->all_tables = g_array_new(false, false, sizeof(struct table));
    g_autoptr(GRand) random = g_rand_new_with_seed(plan->seed);
    struct writer writer = { plan, workload, .supply = { random, .major = plan->major } };
    writer.supply.names_used = below(&writer, AWKWARD_NAME_COUNT);
    writer.tables_taken = below(&writer, TABLE_KIND_COUNT);

    writer.out = workload->setup = new_statements();
    write_setup(&writer);
    writer.out = workload->statements = new_statements();
    unsigned allowed = plan->may_prepare ? ~0U : ~(unsigned)TXN_PREPARED;
    for (unsigned i = 0; i < plan->transactions; i++)
        write_txn(&writer, 0, txn_round[i % CHURN_ROUND] & allowed);
    settle_prepared(&writer);
    say(&writer, 0, "insert into \"" CHURN_END_TABLE "\" values (1)");
    return workload;
}

void churn_free(struct churn *workload)
{
    if (!workload)
        return;
    g_array_unref(workload->setup);
    g_array_unref(workload->statements);
    g_array_unref(workload->all_tables);
    g_free(workload);
}
