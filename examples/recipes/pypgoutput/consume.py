"""Prints each event of pypgoutput's reader."""

import os

import pypgoutput

reader = pypgoutput.LogicalReplicationReader(
    os.environ["WALFAULT_PUBLICATION"], os.environ["WALFAULT_SLOT"], os.environ["WALFAULT_DSN"]
)
for event in reader:
    print(event.json(), flush=True)
