import json

import pytest

from support.decode import Decode
from support.program import walfault

SLOT = ["--slot", "s", "--publication", "p"]


@pytest.fixture
def backlog(published):
    """backlog(*arguments) decodes the slot s up to now. The result has `events`."""

    def run(*arguments, dsn=None, status=0, **options):
        dsn = dsn or published.dsn()
        result = walfault("decode", dsn, *SLOT, "--until", "now", *arguments, **options)
        assert result.returncode == status, result.stderr
        result.events = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture
def follow(published, tmp_path):
    """follow(*arguments) leaves a decode of the slot s running, for this test."""
    running = []

    def start(*arguments, dsn=None, **options):
        command = [dsn or published.dsn(), *SLOT, *arguments]
        running.append(Decode(tmp_path / f"decode-{len(running)}", command, **options))
        return running[-1]

    yield start
    for decode in running:
        decode.close()
