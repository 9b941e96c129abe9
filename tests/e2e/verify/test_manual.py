"""Runs the commands of the README and of the pages on verify."""

import re
import shlex

import pytest

from support.manual import block_to_run, blocks_to_run, command_lines
from support.program import ROOT, walfault
from support.verify import BRIEF, verify

pytestmark = pytest.mark.manual


@pytest.fixture
def clone(tmp_path):
    """A folder in which the manual's paths lead where they do in a clone."""
    for name in "examples", "tests":
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


def arguments_of(command):
    return shlex.split(command.removeprefix("$ "))[2:]


@pytest.mark.parametrize(
    "command", command_lines(*blocks_to_run("docs/verify.md", "sh")), ids=lambda _: ""
)
def test_each_kind_of_consumer_passes(clone, command):
    assert verify(clone, *BRIEF, *arguments_of(command)).returncode == 0


def steady(text):
    """Without numbers, positions, tokens and line breaks, which differ from run to run."""
    return re.sub(r"\bwf[a-z\d]{14}|\b[\dA-F]+/[\dA-F]+|[\d.]*\d", "N", " ".join(text.split()))


def assert_shows(transcript, output):
    """A line of three dots stands for any lines."""
    for piece in re.split(r"^ *\.\.\.$", transcript.partition("\n")[2], flags=re.MULTILINE):
        assert steady(piece) in steady(output)


def test_a_pass_reads_as_shown(clone):
    transcript = block_to_run("docs/verify.md", "console")
    command = transcript.partition("\n")[0].replace("--budget 5s", "--budget 0")
    assert_shows(transcript, verify(clone, *arguments_of(command)).stdout)


def test_a_finding_reads_as_shown_and_can_be_repeated(clone):
    transcripts = [
        block_to_run("README.md", "console"),
        block_to_run("docs/findings.md", "console"),
    ]
    (command,) = {text.partition("\n")[0] for text in transcripts}
    result = verify(clone, *arguments_of(command))
    assert result.returncode == 1
    for text in transcripts:
        assert_shows(text, result.stdout)
    for line in command_lines(block_to_run("docs/findings.md", "sh")):
        assert walfault(*shlex.split(line)[1:], cwd=clone).returncode == 1, line
    assert "never reached the sink" in (clone / "report.html").read_text()


def test_the_timeout_of_a_large_transaction(clone):
    (command,) = command_lines(block_to_run("docs/faults.md", "sh"))
    smaller = {"wal_sender_timeout=2s": "wal_sender_timeout=1s", "10000": "3000"}
    arguments = [smaller.get(word, word) for word in arguments_of(command)]
    (finding,) = verify(clone, "--patience", "6s", *arguments).report["findings"]
    assert finding["kind"] == "stalled"
    assert "wal_sender_timeout" in finding["story"]


def test_the_replay_passes(clone):
    (clone / "case.yaml").write_text(block_to_run("docs/faults.md", "yaml"))
    assert walfault("run", "--strict", clone / "case.yaml").returncode == 0
