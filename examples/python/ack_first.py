#!/usr/bin/python3
"""WRONG on purpose: it acknowledges a transaction before it prints it, so a crash can lose rows."""

from pgoutput import Change, Commit, Stream

stream = Stream()
lines = []
for event in stream:
    if isinstance(event, Change):
        lines.append(event.to_json() + "\n")
    elif isinstance(event, Commit):
        stream.acknowledge(event)  # This belongs after the print.
        print(*lines, sep="", end="", flush=True)
        lines.clear()
