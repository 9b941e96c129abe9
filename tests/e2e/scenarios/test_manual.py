"""The scenarios and commands in the manual work as they stand."""

import shlex

import pytest

from support.manual import block_to_run, blocks_to_run
from support.program import walfault

pytestmark = pytest.mark.manual


@pytest.mark.parametrize("text", blocks_to_run("docs/scenarios.md", "yaml"), ids=lambda _: "")
def test_example(run_scenario, text):
    assert run_scenario(text, "--strict").returncode == 0


def test_the_commands_of_the_library_page():
    for command in block_to_run("docs/library.md", "sh").splitlines():
        result = walfault(*shlex.split(command)[1:])
        assert result.returncode == 0, result.stdout + result.stderr
        assert "ack-mid-transaction" in result.stdout
