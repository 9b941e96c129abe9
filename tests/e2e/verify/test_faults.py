"""Faults and findings that take a server of a certain kind, or a timer, to come about."""

import subprocess

import pytest

from support.program import ROOT
from support.verify import BRIEF, RUN, verify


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
