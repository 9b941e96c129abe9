#!/usr/bin/python3
"""psycopg2's own loop, `consume_stream`, used the way its manual describes."""

import os
from typing import Any

import psycopg2.extras


def consume(message: Any) -> None:
    # Without the flush, a line can still be in Python's buffer when its position is reported.
    print(message.payload, flush=True)
    message.cursor.send_feedback(flush_lsn=message.data_start)


connection = psycopg2.connect(
    os.environ["WALFAULT_DSN"], connection_factory=psycopg2.extras.LogicalReplicationConnection
)
cursor: Any = connection.cursor()
cursor.start_replication(slot_name=os.environ["WALFAULT_SLOT"], decode=True)
cursor.consume_stream(consume)
