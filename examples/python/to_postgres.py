#!/usr/bin/python3
"""Applies each transaction to a second database exactly once, by storing its position with it."""

import functools
import os
import sys

import psycopg2
from pgoutput import Begin, Change, Stream
from psycopg2.sql import SQL, Composable, Identifier, Literal

# Changes no row for a transaction that is already applied. Its row lock also makes a new process
# wait for a commit that the previous one left in flight.
CLAIM = """
    insert into progress values (%s, %s) on conflict (slot) do update
    set commit_lsn = excluded.commit_lsn where progress.commit_lsn < excluded.commit_lsn
"""

# What the publisher's triggers and foreign keys did is in the stream, so it must not happen again.
AS_REPLICA = """
    do $$ begin set session_replication_role = replica;
    exception when insufficient_privilege then raise warning 'triggers will fire: %', sqlerrm;
    end $$
"""

ALWAYS_GENERATED = """
    select attname from pg_attribute where attrelid = format('%%I.%%I', %s, %s)::regclass
    and attidentity = 'a'
"""

STATEMENTS = {
    "insert": "insert into {table} ({columns}) overriding system value values ({values})",
    "update": "update {table} set ({columns}) = row({values}) where {one_row}",
    "delete": "delete from {table} where {one_row}",
    "truncate": "truncate {table}",
    "look": "select from {table} where {one_row}",
}


def one_row(table: Composable, key: list[tuple[str, str | None]]) -> Composable:
    """Matches a single row, also among equal rows of a table without a key."""
    match = SQL(" and ").join(
        SQL("{} is null" if value is None else "{} = {}").format(Identifier(name), Literal(value))
        for name, value in key
    )
    return SQL("{1} and ctid = (select ctid from {0} where {1} limit 1)").format(table, match)


@functools.cache
def always_generated(schema: str, table: str) -> list[str]:
    cursor.execute(ALWAYS_GENERATED, (schema, table))
    return [name for (name,) in cursor.fetchall()]


def apply(change: Change) -> None:
    table = Identifier(change.schema, change.table)
    key = change.old or {name: change.new.get(name) for name in change.key_columns}
    # No update may set such a column, even to the value that it has.
    names = always_generated(change.schema, change.table) if change.op == "update" else []
    fixed = {name: value for name, value in change.new.items() if name in names}
    new = {name: value for name, value in change.new.items() if name not in fixed}
    statement = SQL(STATEMENTS[change.op if new or not fixed else "look"]).format(
        table=table,
        columns=SQL(", ").join(map(Identifier, new)),
        values=SQL(", ").join(map(Literal, new.values())),
        one_row=one_row(table, [*key.items(), *fixed.items()]),
    )
    cursor.execute(statement)
    if fixed and cursor.rowcount == 0:
        sys.exit(f"an update cannot give a row of {change.table} the identity {fixed}")


target = psycopg2.connect(os.environ["WALFAULT_SINK"], client_encoding="UTF8")
cursor = target.cursor()
cursor.execute(AS_REPLICA)
sys.stderr.writelines(target.notices)
cursor.execute("create table if not exists progress (slot text primary key, commit_lsn numeric)")
target.commit()

stream = Stream()
is_new = False
for event in stream:
    if isinstance(event, Begin):
        cursor.execute(CLAIM, (os.environ["WALFAULT_SLOT"], event.commit_lsn))
        is_new = cursor.rowcount == 1
    elif isinstance(event, Change):
        if is_new:
            apply(event)
    else:
        target.commit()
        stream.acknowledge(event)
