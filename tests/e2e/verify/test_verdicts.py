"""What a run says that it has shown, and verdicts that rest on more than a missing token."""

import pytest

from support.program import walfault
from support.verify import BRIEF, RUN, verify

EXACT = {"sink": "file", "expect": "exactly-once"}


def test_like_changes_have_to_come_equally_often(play):
    assert (
        "duplicated:" in play("replays.RepeatsLastRow", live=True, parts=["copy"], **EXACT).stdout
    )
    assert play("formats.IndentedJson", live=True, expect="exactly-once").returncode == 0


def test_a_repeat_a_moment_after_a_restart_is_seen(play):
    result = play("replays.RepeatsAfterRestart", "kill at ack 1 in rows", **EXACT)
    assert "duplicated:" in result.stdout


def test_a_line_that_comes_at_every_start_is_no_loud_stop(play):
    result = play("slots.HangsAfterGap", "new-slot at ack 1 in rows", patience="3s")
    assert "stalled:" in result.stdout


def test_order_is_checked_under_a_fault(play):
    fault, keys = "sink-error holding delivery 1 in rows", {"sink": "http", "strict": True}
    assert "out-of-order:" in play("errors.RetriesLast", fault, **keys).stdout
    assert play("errors.RetriesInPlace", fault, **keys).returncode == 0


def test_a_replay_from_an_earlier_position_is_in_order(play):
    fault = "lost-acks-kill after commit 2 in rows"
    assert play("replays.TrustsTheSlot", fault, strict=True).returncode == 0


def test_no_write_is_cut_short_but_by_the_kill(play):
    fault = "kill at delivery 2 in large"
    assert play("formats.WritesOnce", fault, parts=["warm-up", "large"]).returncode == 0


def test_a_gzip_body_may_have_several_members(play):
    assert play("formats.PostsGzipMembers", sink="http", live=True).returncode == 0


@pytest.mark.parametrize(
    "fault", ["kill at delivery 99 in rows", "sink-error holding delivery 99 in rows"]
)
def test_a_delivery_that_never_comes_lets_no_replay_pass(play, fault):
    result = play("acks.AckAfter", fault, sink="http", patience="2s")
    assert (result.returncode, "place did not come" in result.stdout) == (3, True)


def test_advice_has_a_replay_that_fails(tmp_path):
    result = verify(tmp_path, *BRIEF, "--only", "backlog", "--", RUN, "batches.ReversesRows")
    (advice,) = result.report["advice"]
    assert (result.returncode, advice["replay"]) == (0, "walfault-out/out-of-order-1.yaml")
    assert "out-of-order:" in walfault("run", advice["replay"], cwd=tmp_path).stdout


def test_a_pass_on_an_unfinished_plan_says_so(tmp_path):
    result = verify(tmp_path, *BRIEF, "--only", "kill", "-j2", "--", RUN, "acks.AckAfter")
    planned, ran = result.report["planned"], result.report["trials"] - 1
    assert result.stdout.splitlines()[1].strip() == (
        f"Only {ran} of {planned} planned trials ran. Give --budget none to run them all."
    )
    whole = verify(tmp_path, *BRIEF, "--only=reset", "--budget=none", "--", RUN, "acks.AckAfter")
    assert (whole.report["not_run"], "planned" in whole.stdout) == (0, False)


SKIPS_TWO_KINDS = """
import sys
from base.consumer import Consumer
class Skips(Consumer):
    def wants(self, change):
        print("about to deliver", change.op, file=sys.stderr)
        return change.table.name != "wf_log" and not change.table.name.startswith("wf_places")
Skips().run()
"""


@pytest.mark.parametrize("fails_fast", [False, True])
def test_one_run_lists_every_part_that_fails_without_a_fault(tmp_path, fails_fast):
    flags = [
        *BRIEF,
        "--budget=5min",
        "--only=wal-boundary",
        "--grace=100ms",
        *["--fail-fast"] * fails_fast,
    ]
    command = ["/usr/bin/python3", "-c", SKIPS_TWO_KINDS]
    result = verify(tmp_path, *flags, "--", *command, env={"PYTHONPATH": RUN.parent})
    parts = [finding["without"] for finding in result.report["findings"]]
    assert parts == ["keyless", "partitions"][: 2 - fails_fast]
    assert "give --without keyless" in result.stdout
    assert (result.report["faults"] == 0) == fails_fast
    assert "about to deliver insert" in (tmp_path / result.report["findings"][0]["log"]).read_text()


@pytest.mark.parametrize("sink", ["stdout", "file", "http", "postgres"])
def test_each_place_at_a_sink_comes(play, sink):
    """A replay whose place does not come has no verdict."""
    faults = ["kill at delivery 1 in rows", "kill holding delivery 2 in update-twice"]
    parts = ["warm-up", "rows", "update-twice"]
    assert play("acks.AckAfter", *faults, sink=sink, parts=parts).returncode == 0
