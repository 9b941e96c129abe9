/* tables.h: the tables of the rebuild workload: their shapes, and the SQL that makes them.
 *
 * Every column has a default that draws a random value, so a row is written by leaving its values
 * out and changed by setting them to DEFAULT. A table is plain data, and a copy undoes DDL. */
#pragma once

#include "harness/rebuild/types.h"

#include <stdbool.h>

#define REBUILD_SCHEMA "Re.built \"here\""
#define REBUILD_SCHEMA_SQL "\"Re.built \"\"here\"\"\""
/* For types and functions. wal2json writes broken JSON for a type whose schema needs quotes. */
#define REBUILD_TYPES_SCHEMA "walfault_types"

/* Every table starts with the columns "id" and "k". */
enum table_kind {
    TABLE_OF_SCALARS,  /* keyed by id, with a column of every type */
    TABLE_OF_ARRAYS,   /* the same with arrays, and replica identity full */
    TABLE_LONG_KEY,    /* keyed by id and k, which may be stored out of line */
    TABLE_BY_INDEX,    /* its identity is a unique index on k */
    TABLE_KEYLESS,     /* replica identity full, with equal rows */
    TABLE_NO_IDENTITY, /* never updated or deleted from */
    TABLE_CHANGING,    /* keyed by id; it is dropped and made again, and its identity changes */
    TABLE_KIND_COUNT
};

enum { TABLE_COLUMNS_MAX = 48, AWKWARD_NAME_COUNT = 17 };

struct name {
    char text[48];
};

struct table_column {
    struct name name;
    unsigned type; /* an index in column_types */
    bool is_array;
};

struct table {
    enum table_kind kind;
    struct name name;
    unsigned column_count;
    struct table_column columns[TABLE_COLUMNS_MAX];
};

/* What new tables and columns are drawn from. */
struct supply {
    GRand *random;
    int major;
    unsigned names_used;
};

/* Appends the statements for the types, a function for each one's values, and the two schemas. */
void append_schema_setup(GString *sql, int major);

struct table table_new(enum table_kind kind, struct supply *supply);
struct table_column table_column_new(struct supply *supply);

/* The columns that identify a row, ending with NULL. There may be none. */
const char *const *table_key(const struct table *table);

void append_create_table(GString *sql, const struct table *table);

/* Appends a column's name and type. */
void append_column_definition(GString *sql, const struct table_column *column);
void append_column_default(GString *sql, const struct table_column *column);

/* Returned by value, so that `quoted(&name).text` can be passed straight to printf. */
struct quoted_name {
    char text[2 * sizeof(struct name) + 2];
};

struct quoted_name quoted(const struct name *name);
