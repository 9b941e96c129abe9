"""Runs the commands in the workflows of docs/ci.md, on a small project."""

import re
import shlex

import pytest
import yaml

from support.manual import blocks_to_run
from support.postgres import postgres_bin, running_server
from support.program import ROOT, walfault
from support.runs import PASSING, write_files
from support.verify import BRIEF


def commands_in(node):
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from commands_in(child)
    elif isinstance(node, str) and node.startswith("walfault "):
        yield node


WORKFLOWS = [yaml.safe_load(text) for text in blocks_to_run("docs/ci.md", "yaml")]


@pytest.mark.manual
def test_each_command_passes(tmp_path):
    write_files(tmp_path, {"scenarios/mine.yaml": PASSING})
    commands = list(commands_in(WORKFLOWS))
    assert len(commands) >= len(WORKFLOWS)
    with running_server() as publisher, running_server() as subscriber:
        values = {
            "${{ matrix.shard }}": "1",
            "${{ matrix.postgres }}": str(postgres_bin()),
            "$CI_NODE_INDEX/$CI_NODE_TOTAL": "1/2",
            "port=5441": f"port={publisher.port}",
            "host=publisher": f"port={publisher.port}",
            "port=5442": f"port={subscriber.port}",
            "host=subscriber port=5433": f"port={subscriber.port}",
            "-- ./my-consumer": shlex.join([*BRIEF, "--", f"{ROOT}/examples/python/to_stdout.py"]),
        }
        pattern = re.compile("|".join(map(re.escape, values)))
        for command in commands:
            arguments = shlex.split(pattern.sub(lambda found: values[found[0]], command))[1:]
            login = {"PGHOST": "127.0.0.1", "PGUSER": "postgres"}
            result = walfault(*arguments, cwd=tmp_path, env=login)
            assert result.returncode == 0, command + result.stdout + result.stderr
