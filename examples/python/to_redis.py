#!/usr/bin/python3
"""Adds each change to a Redis stream exactly once, with its position as the entry's ID.

Usage: to_redis.py HOST:PORT
"""

import os
import sys
from typing import Any

import redis
from pgoutput import Change, Commit, Stream

server: Any = redis.Redis.from_url(f"redis://{sys.argv[1]}", socket_timeout=10)


def add(change: Change) -> None:
    entry_id = "{}-{}".format(*change.position)
    try:
        server.xadd(os.environ["WALFAULT_SINK"], {"change": change.to_json()}, id=entry_id)
    except redis.ResponseError as error:
        # A stream refuses an ID that is not past its last, so this change is already there.
        if "equal or smaller" not in str(error):
            raise


stream = Stream()
for event in stream:
    if isinstance(event, Change):
        add(event)
    elif isinstance(event, Commit):
        stream.acknowledge(event)
