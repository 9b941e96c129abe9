"""The scenarios and commands in the manual work as they stand."""

import re
import shlex

import pytest

from support.program import ROOT, walfault


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("text", blocks("scenarios.md", "yaml"), ids=lambda _: "")
def test_example(run_scenario, text):
    assert run_scenario(text, "--strict").returncode == 0


def test_the_commands_of_the_library_page():
    (commands,) = blocks("library.md", "sh")
    for command in commands.splitlines():
        result = walfault(*shlex.split(command)[1:])
        assert result.returncode == 0, result.stdout + result.stderr
        assert "ack-mid-transaction" in result.stdout
