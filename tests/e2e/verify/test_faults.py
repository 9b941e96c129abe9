"""Faults and findings that take a server of a certain kind, or a timer, to come about."""

import re
import shlex
import subprocess

import pytest

from support.program import ROOT, walfault
from support.verify import BRIEF, RUN, verify

MANUAL = (ROOT / "docs/verify.md").read_text()
COMMANDS = [
    shlex.split(line)[2:]
    for block in re.findall(r"^```sh\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
    for line in block.replace("\\\n", " ").splitlines()
]


def from_root(arguments):
    return [ROOT / word if word.startswith(("examples/", "tests/")) else word for word in arguments]


@pytest.mark.manual
@pytest.mark.parametrize("arguments", COMMANDS[:-1], ids=lambda _: "")
def test_the_manuals_first_commands_pass(tmp_path, arguments):
    assert verify(tmp_path, *BRIEF, *from_root(arguments)).returncode == 0


@pytest.mark.manual
def test_the_manual_reproduces_the_timeout_of_a_large_transaction(tmp_path):
    smaller = {"wal_sender_timeout=2s": "wal_sender_timeout=1s", "10000": "3000"}
    arguments = [smaller.get(word, word) for word in COMMANDS[-1]]
    result = verify(tmp_path, "--patience", "6s", *from_root(arguments))
    (finding,) = result.report["findings"]
    assert finding["kind"] == "stalled"
    assert "wal_sender_timeout" in finding["story"]


@pytest.mark.manual
def test_the_manuals_trial_passes(tmp_path):
    (text,) = re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
    (tmp_path / "case.yaml").write_text(text)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert walfault("run", "--strict", tmp_path / "case.yaml").returncode == 0


def test_a_consumer_that_wants_no_copy_owes_no_older_rows(tmp_path):
    command = [*BRIEF, "--only", "kill", "--", RUN, "slots.CreatesMissingSlot"]
    assert verify(tmp_path, "--no-copy", *command).returncode == 0
    (finding,) = verify(tmp_path, "--own-slot", "--grace", "100ms", *command).report["findings"]
    assert (finding["kind"], finding["without"]) == ("lost", None)


def test_a_stall_after_a_restart_is_put_down_to_the_ended_stream(tmp_path):
    flags = [*BRIEF, "--only", "restart", "--patience", "3s", "--fail-fast"]
    (finding,) = verify(tmp_path, *flags, "--", RUN, "reconnects.StopsOnCleanEnd").report[
        "findings"
    ]
    assert "neither reconnected nor exited" in " ".join(finding["story"].split())


def test_advice_fails_only_under_strict(tmp_path):
    command = [*BRIEF, "--only", "busy", "--patience", "3s", "--", RUN, "acks.AckAfter"]
    lenient, strict = verify(tmp_path, *command), verify(tmp_path, "--strict", *command)
    assert [advice["kind"] for advice in lenient.report["advice"]] == ["silent-while-busy"]
    assert (lenient.returncode, strict.returncode, strict.report["verdict"]) == (0, 1, "fail")


def test_a_slot_that_never_moves_is_a_finding_on_any_budget(tmp_path):
    result = verify(tmp_path, *BRIEF, "--patience", "3s", "--", RUN, "acks.SetsOnlyWriteField")
    assert [finding["kind"] for finding in result.report["findings"]] == ["unacknowledged"]


def test_a_given_server_is_left_as_it_was(tmp_path, admin):
    dsn = admin.dsn()
    leftovers = "select (select count(*) from pg_replication_slots), count(*) from pg_database"
    before = admin.sql(leftovers)
    result = verify(tmp_path, *BRIEF, "--publisher", dsn, "--", RUN, "acks.AckFirst")
    assert [finding["kind"] for finding in result.report["findings"]] == ["lost"]
    assert "(not on a given server)" in " ".join(result.report["coverage"].split())
    assert admin.sql(leftovers) == before


def test_a_failover_keeps_the_slot_only_where_it_is_synchronised(tmp_path):
    install = [ROOT / "ci/matrix", "--install", "14", "18"]
    installed = subprocess.run(install, capture_output=True, text=True, check=False)
    if installed.returncode == 3:
        pytest.skip(installed.stderr.strip())
    command = [*BRIEF, "--only", "failover", "--", RUN, "acks.AckAfter"]
    old, new = (verify(tmp_path, "--pg", folder, *command) for folder in installed.stdout.split())
    assert (old.returncode, "stopped loudly" in old.stdout) == (0, True)
    assert (new.returncode, "stopped loudly" in new.stdout) == (0, False)


PRINTS_AND_ACKNOWLEDGES = """
import os, sys
from pgoutput import Change, Commit, Stream
stream = Stream()
for event in stream:
    try:
        if isinstance(event, Change):
            os.write(1, event.to_json().encode() + b"\\n")
    except OSError as error:
        print(error if sys.argv[1] == "tells" else "", file=sys.stderr)
    if isinstance(event, Commit):
        stream.acknowledge(event)
"""


@pytest.mark.parametrize(
    ("habit", "findings", "advice"), [("hides", [], ["closed-stdout"]), ("tells", ["lost"], [])]
)
def test_a_closed_stdout_is_a_loss_only_for_who_knew_of_it(tmp_path, habit, findings, advice):
    command = ["/usr/bin/python3", "-c", PRINTS_AND_ACKNOWLEDGES, habit]
    flags = [*BRIEF, "--only", "sink-error", "--fail-fast", "--grace", "100ms"]
    result = verify(tmp_path, *flags, "--", *command, env={"PYTHONPATH": ROOT / "examples/python"})
    assert [each["kind"] for each in result.report["findings"]] == findings
    assert [each["kind"] for each in result.report["advice"]] == advice
