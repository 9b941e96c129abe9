/* undo.h: what has to go from a database before it can be emptied or dropped. */
#pragma once

/* A query for sql_run_generated. It ends the prepared transactions and the subscriptions. Those are
 * first pointed at nowhere, since dropping one would call on its publisher. */
#define UNDO_PREPARED_AND_SUBSCRIBED                                                               \
    "select format('rollback prepared %L', gid) from pg_catalog.pg_prepared_xacts"                 \
    " where database = current_database()"                                                         \
    " union all select unnest(array["                                                              \
    "   format('alter subscription %I disable', subname),"                                         \
    "   format('alter subscription %I set (slot_name = none)', subname),"                          \
    "   format('alter subscription %I connection ''host=/nonexistent password=none''', subname),"  \
    "   format('drop subscription %I', subname)])"                                                 \
    " from pg_catalog.pg_subscription"                                                             \
    " where subdbid = (select oid from pg_database where datname = current_database())"
