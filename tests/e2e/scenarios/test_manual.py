"""The scenarios and commands in the manual work as they stand."""

import shlex

import pytest

from support.program import walfault
from support.runs import code_blocks

pytestmark = pytest.mark.manual


@pytest.mark.parametrize("text", code_blocks("scenarios.md", "yaml"), ids=lambda _: "")
def test_example(run_scenario, text):
    assert run_scenario(text, "--strict").returncode == 0


def test_the_commands_of_the_library_page():
    (commands,) = code_blocks("library.md", "sh")
    for command in commands.splitlines():
        result = walfault(*shlex.split(command)[1:])
        assert result.returncode == 0, result.stdout + result.stderr
        assert "ack-mid-transaction" in result.stdout
