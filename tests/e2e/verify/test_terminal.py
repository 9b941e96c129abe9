"""What `verify` prints: the verdict first, and one screen unless --verbose is given."""

import re
import subprocess

import pytest

import saved
from support.program import WALFAULT, walfault
from support.verify import BRIEF, RUN, verify


def recheck(consumer, *flags):
    (history,) = saved.SAVED.glob(f"{consumer}.*.wrong.jsonl")
    return walfault("verify", *flags, "--recheck", history).stdout


def events_of(output):
    story = re.search(r"What happened.*\n((?:    .*\n)+)", output)[1]
    return re.split(r"\n(?!        )", story.rstrip())


def test_a_story_has_only_the_key_events_unless_it_is_verbose():
    key_events = ["! .*hold up", "sent transaction", "acknowledged", "! .*killed", "started"]
    short = events_of(recheck("examples-python-ack_first.py"))
    assert len(short) == len(key_events) and all(map(re.search, key_events, short)), short
    assert set(short) < set(events_of(recheck("examples-python-ack_first.py", "--verbose")))


def test_a_crash_loop_is_told_once_with_its_count_and_its_error():
    short = recheck("messages.CrashesOnType")
    (exits,) = [event for event in events_of(short) if "exited" in event]
    assert re.search(r"\(\d\d times\)$", exits)
    assert "The consumer printed: ValueError: unexpected message: type\n" in short
    assert "Traceback" not in short
    assert "Traceback" in recheck("messages.CrashesOnType", "--verbose")


def test_advice_is_told_as_a_failure_only_under_strict():
    plain, strict = recheck("batches.ReversesRows"), recheck("batches.ReversesRows", "--strict")
    assert re.match(r"PASS .*\n\nAdvice, which does not fail the run:\n  out-of-order: ", plain)
    assert re.match(r"FAIL .*--strict.*\n\nOUT-OF-ORDER .*came after", strict, re.DOTALL)


def test_a_finding_and_several_pieces_of_advice_fit_on_a_screen(tmp_path):
    flags = [*BRIEF, "--only=lost-acks-kill,half-open,busy", "--budget=none", "--patience=3s"]
    result = verify(tmp_path, *flags, "--expect=exactly-once", "--", RUN, "batches.ReversesRows")
    lines = result.stdout.splitlines()
    assert lines[0].startswith("FAIL  The consumer repeated changes")
    assert len(lines) <= 24 and max(map(len, lines)) <= 100
    advice = [each["kind"] for each in result.report["advice"]]
    assert len(advice) >= 3 and all(kind in result.stdout for kind in advice)


def test_the_verdict_comes_before_the_reason_in_one_stream(tmp_path):
    whole = next(saved.SAVED.glob("acks.AckFirst.*.wrong.jsonl")).read_text()
    (tmp_path / "cut.jsonl").write_text("".join(whole.splitlines(True)[:20]))
    command = [WALFAULT, "verify", "--recheck", tmp_path / "cut.jsonl"]
    merged = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert re.match(b"NO VERDICT .*\nwalfault: the history ends", merged.stdout)


@pytest.mark.parametrize("can_save", [True, False])
def test_a_stall_that_does_not_come_again_has_no_verdict(tmp_path, can_save):
    hangs_at_first_restart = (
        "mkdir {state_dir}/ran 2>/dev/null || { mkdir hung 2>/dev/null && exec sleep 600; };"
        f"exec {RUN} acks.AckAfter"
    )
    if not can_save:
        (tmp_path / "walfault-out").write_text("not a folder")
    flags = [*BRIEF, "--only=open-kill", "--patience=3s"]
    result = verify(tmp_path, *flags, "--", "sh", "-c", hangs_at_first_restart)
    assert (result.returncode, "did not do so again" in result.stderr) == (3, True)
    assert ("It was not saved: cannot create walfault-out" in result.stderr) != can_save
    if can_save:
        header = (tmp_path / "walfault-out/stalled-1.yaml").read_text()
        assert "may pass on this file" in header and "has the bug" not in header
