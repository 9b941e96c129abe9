#!/usr/bin/python3
"""Prints each change as a line of JSON, at least once."""

import sys

from pgoutput import Change, Commit, Stream

stream = Stream()
for event in stream:
    if isinstance(event, Change):
        print(event.to_json())
    elif isinstance(event, Commit):
        sys.stdout.flush()
        stream.acknowledge(event)
