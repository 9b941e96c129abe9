#!/usr/bin/python3
"""Applies each transaction to a second database exactly once, by storing its position with it."""

import os

import psycopg2
from pgoutput import Begin, Change, Row, Stream
from psycopg2.sql import SQL, Composable, Identifier, Literal

# Changes no row for a transaction that is already applied. Its row lock also makes a new process
# wait for a commit that the previous one left in flight.
CLAIM = """
    insert into progress values (%s, %s) on conflict (slot) do update
    set commit_lsn = excluded.commit_lsn where progress.commit_lsn < excluded.commit_lsn
"""

STATEMENTS = {
    "insert": "insert into {table} ({columns}) values ({values})",
    "update": "update {table} set ({columns}) = row({values}) where {one_row}",
    "delete": "delete from {table} where {one_row}",
    "truncate": "truncate {table}",
}


def one_row(table: Composable, key: Row) -> Composable:
    """Matches a single row, also among equal rows of a table without a key."""
    match = SQL(" and ").join(
        SQL("{} is null" if value is None else "{} = {}").format(Identifier(name), Literal(value))
        for name, value in key.items()
    )
    return SQL("{1} and ctid = (select ctid from {0} where {1} limit 1)").format(table, match)


def statement(change: Change) -> Composable:
    table = Identifier(change.schema, change.table)
    key = change.old or {name: change.new.get(name) for name in change.key_columns}
    return SQL(STATEMENTS[change.op]).format(
        table=table,
        columns=SQL(", ").join(map(Identifier, change.new)),
        values=SQL(", ").join(map(Literal, change.new.values())),
        one_row=one_row(table, key),
    )


target = psycopg2.connect(os.environ["WALFAULT_SINK"], client_encoding="UTF8")
cursor = target.cursor()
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
            cursor.execute(statement(event))
    else:
        target.commit()
        stream.acknowledge(event)
