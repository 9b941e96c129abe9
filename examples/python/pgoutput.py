"""Reads a slot with psycopg2 and decodes pgoutput's messages. The examples beside it share this.

Every failure is an exception that ends the process, for a supervisor to start it again. The server
then sends again, whole, each transaction whose commit was not acknowledged.
"""

import io
import json
import os
import select
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import psycopg2.extras

PING_SECONDS = 5
SILENCE_SECONDS = 15

# The server prints values by the settings of this connection, whatever the database's own are.
OUTPUT_SETTINGS = "-c datestyle=ISO -c intervalstyle=postgres -c extra_float_digits=3"

Row = dict[str, str | None]


class Begin(NamedTuple):
    commit_lsn: int


class Change(NamedTuple):
    # The commit's LSN and a count within the transaction. This rises, and is the same when the
    # change is sent again. A row's own LSN is neither unique nor in order.
    position: tuple[int, int]
    op: str
    schema: str
    table: str
    old: Row  # What finds the row, if the server sent it. Otherwise the key is in `new`.
    new: Row  # Lacks large values that an update left unchanged.
    key_columns: list[str]

    def to_json(self) -> str:
        return json.dumps(self._asdict())


class Commit(NamedTuple):
    end_lsn: int


class Table(NamedTuple):
    schema: str
    name: str
    columns: list[str]
    key_columns: list[str]


class Message(io.BytesIO):
    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size), "big")

    def string(self) -> str:
        return b"".join(iter(lambda: self.read(1).strip(b"\0"), b"")).decode()

    def table(self) -> Table:
        table = Table(self.string(), self.string(), [], [])
        self.read(1)  # replica identity
        for _ in range(self.number(2)):
            is_key, name, _type = self.number(1), self.string(), self.read(8)
            table.columns.append(name)
            if is_key:
                table.key_columns.append(name)
        return table

    def row(self, table: Table) -> Row:
        row: Row = {}
        for name in table.columns[: self.number(2)]:
            kind = self.read(1)
            if kind != b"u":
                row[name] = None if kind == b"n" else self.read(self.number(4)).decode()
        return row

    def old_and_new(self, table: Table) -> tuple[Row, Row]:
        rows = {kind: self.row(table) for kind in iter(lambda: self.read(1), b"")}
        old = rows.get(b"K") or rows.get(b"O") or {}
        # The other columns of an old key are blanks, not NULLs.
        return {name: old[name] for name in table.key_columns if name in old}, rows.get(b"N", {})


class Stream:
    """Iterate for events. Make each transaction durable before asking for what follows its Commit:
    psycopg2 acknowledges keepalives by itself, which can give up a transaction still in a batch.
    """

    OPS = {b"I": "insert", b"U": "update", b"D": "delete"}

    def __init__(self) -> None:
        connection = psycopg2.connect(
            os.environ["WALFAULT_DSN"],
            client_encoding="UTF8",
            options=OUTPUT_SETTINGS,
            connect_timeout=SILENCE_SECONDS,
            connection_factory=psycopg2.extras.LogicalReplicationConnection,
        )
        self.cursor: Any = connection.cursor()
        options = {"proto_version": "1", "publication_names": os.environ["WALFAULT_PUBLICATION"]}
        self.cursor.start_replication(os.environ["WALFAULT_SLOT"], options=options)

    def acknowledge(self, commit: Commit) -> None:
        """Lets the server forget this transaction and all earlier ones."""
        self.cursor.send_feedback(flush_lsn=commit.end_lsn, force=True)

    def __iter__(self) -> Iterator[Begin | Change | Commit]:
        tables: dict[int, Table] = {}
        commit_lsn = count = 0
        while True:
            message = self.receive()
            kind = message.read(1)
            changed: list[tuple[str, Table, Row, Row]] = []
            if kind == b"B":
                commit_lsn, count = message.number(8), 0
                yield Begin(commit_lsn)
            elif kind == b"C":
                message.read(9)  # flags, and where the commit record starts
                yield Commit(message.number(8))
            elif kind == b"R":
                oid = message.number(4)
                tables[oid] = message.table()
            elif kind in self.OPS:
                table = tables[message.number(4)]
                changed = [(self.OPS[kind], table, *message.old_and_new(table))]
            elif kind == b"T":
                total, _flags = message.number(4), message.read(1)
                changed = [("truncate", tables[message.number(4)], {}, {}) for _ in range(total)]
            elif kind not in (b"Y", b"O"):  # A type's name and a transaction's origin.
                raise ValueError(f"unexpected message {kind!r}")
            for op, table, old, new in changed:
                count += 1
                position = (commit_lsn, count)
                yield Change(position, op, table.schema, table.name, old, new, table.key_columns)

    def receive(self) -> Message:
        """Waits for a message, and asks a quiet server for a sign of life."""
        heard = time.monotonic()
        while not (message := self.cursor.read_message()):
            if select.select([self.cursor], [], [], PING_SECONDS)[0]:
                heard = time.monotonic()
            elif time.monotonic() - heard < SILENCE_SECONDS:
                self.cursor.send_feedback(reply=True)
            else:
                raise TimeoutError("the server has gone silent")
        return Message(message.payload)
