#!/usr/bin/python3
"""Appends each change to a file exactly once. The file's last line says how far it has come."""

import json
import os
from typing import BinaryIO

from pgoutput import Change, Commit, Stream


def recover(file: BinaryIO) -> tuple[int, ...]:
    """Removes a line that a crash cut short, and returns the position of the last whole one."""
    last, size = b"", 0
    file.seek(0)
    for line in file:
        if line.endswith(b"\n"):
            last, size = line, size + len(line)
    file.truncate(size)
    return tuple(json.loads(last)["position"]) if last else ()


with open(os.environ["WALFAULT_SINK"], "a+b") as file:
    stored = recover(file)
    stream = Stream()
    for event in stream:
        if isinstance(event, Change) and event.position > stored:
            file.write(event.to_json().encode() + b"\n")
        elif isinstance(event, Commit):
            file.flush()
            os.fdatasync(file)
            stream.acknowledge(event)
