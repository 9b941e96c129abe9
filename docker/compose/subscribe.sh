#!/usr/bin/env bash
# The password is quoted twice: for the connection string, and then for SQL.
psql --username=postgres --set=ON_ERROR_STOP=1 --set=password="$POSTGRES_PASSWORD" <<'SQL'
select format('create subscription sub connection %L publication pub',
              format($$host=proxy user=postgres password='%s'$$,
                     regexp_replace(:'password', $$['\\]$$, '\\\&', 'g'))) \gexec
SQL
