/* tables.h: whole tables as rows of text, to be compared or searched for tokens. */
#pragma once

#include "harness/servers/server.h"

/* A condition on pg_namespace: it is neither the system's nor a given server's disguise. */
#define OWN_SCHEMA "nspname !~ '^pg_' and nspname not in ('information_schema', 'walfault')"

/* A table is named with its schema, unless that is public. */
enum table_column { COLUMN_TABLE, COLUMN_HAS_KEY, COLUMN_ROW };

/* Returns a query for the rows of the publication's tables, as they are defined on `server`, or of
 * all its tables for NULL. Its columns are those of enum table_column. */
char *tables_query(struct server *server, const char *publication, GError **error);

/* Returns a query with the same columns for a user's own. */
char *tables_query_from(const char *query);

/* Gives up at once on a table that is locked, since its holder may be waiting for us. */
PGresult *tables_read(struct server *server, const char *query, GError **error);

/* Gives each table on `to` the rows that it has on `from`, or none for NULL. */
bool tables_copy(struct server *from, struct server *to, GError **error);

/* Returns a row for each table that a trigger may change: the table, the trigger's name, and
 * whether it fires for a replica too. It goes by the words of the trigger's function. */
PGresult *tables_find_triggers(struct server *server, GError **error);

/* Whether the token is in a row of a table with that name, or with NULL, of any. */
bool tables_hold(struct server *server, const char *table, const char *token);
