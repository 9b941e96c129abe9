#!/usr/bin/python3
"""WRONG on purpose: to_stdout.py with its last two lines swapped, so a crash can lose rows."""

import sys

from pgoutput import Change, Commit, Stream

stream = Stream()
for event in stream:
    if isinstance(event, Change):
        print(event.to_json())
    elif isinstance(event, Commit):
        stream.acknowledge(event)
        sys.stdout.flush()
