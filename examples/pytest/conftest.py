"""Gives each test a PostgreSQL server of its own, behind a proxy that can inject faults."""

import json
import subprocess
from collections.abc import Iterator

import pytest


@pytest.fixture
def walfault() -> Iterator[dict[str, str]]:
    """Connect to walfault["dsn"], and add rules at walfault["control"]."""
    command = ["walfault", "proxy", "--pg", "--audit", "--ready", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as proxy:
        try:
            line = proxy.stdout and proxy.stdout.readline()
            yield json.loads(line or pytest.fail("walfault did not start; see its stderr"))
        finally:
            proxy.terminate()
