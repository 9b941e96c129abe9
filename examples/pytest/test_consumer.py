"""Cuts a connection before the ACK arrives, and checks that no row is stored twice."""

import json
import select
import urllib.request
from contextlib import closing
from typing import Any

import psycopg2
import pytest
from psycopg2.extras import LogicalReplicationConnection


def consume(dsn: str, stored: dict[int, str], until: str) -> None:
    """Stands for your own code. It keeps changes by their position, so a repeat does no harm."""
    with closing(psycopg2.connect(dsn, connection_factory=LogicalReplicationConnection)) as link:
        cursor: Any = link.cursor()
        cursor.start_replication("items", decode=True)
        while not any(until in change for change in stored.values()):
            if not (message := cursor.read_message()):
                assert select.select([cursor], [], [], 60)[0], "nothing came"
            elif message.payload.startswith("table"):
                stored[message.data_start] = message.payload
            elif message.payload.startswith("COMMIT"):
                cursor.send_feedback(flush_lsn=message.data_start, force=True)


def call(walfault: dict[str, str], path: str, body: dict[str, str] | None = None) -> Any:
    """Sends a GET, or a POST with `body`, to the control API. An error status raises."""
    data = json.dumps(body).encode() if body else None
    with urllib.request.urlopen(f"{walfault['control']}/proxies/default/{path}", data) as reply:
        return json.load(reply)


def test_a_lost_ack_does_not_duplicate_a_row(walfault: dict[str, str]) -> None:
    with closing(psycopg2.connect(walfault["publisher_dsn"])) as database:
        database.autocommit = True
        sql = database.cursor().execute
        sql("create table items (name text)")
        sql("select pg_create_logical_replication_slot('items', 'test_decoding')")
        sql("insert into items values ('first')")

        stored: dict[int, str] = {}
        rule = call(walfault, "rules", {"rule": "cut after commit times=1"})
        with pytest.raises(psycopg2.DatabaseError):
            consume(walfault["dsn"], stored, until="second")
        call(walfault, f"rules/{rule['id']}/wait")

        # The old server process holds the slot until it has noticed the cut.
        sql("select pg_terminate_backend(active_pid, 60000) from pg_replication_slots")
        sql("insert into items values ('second')")
        consume(walfault["dsn"], stored, until="second")

    assert len(stored) == 2
    assert "skipped" not in [finding["kind"] for finding in call(walfault, "findings")]
