"""The whole corpus of wrong consumers and their twins, judged again from saved histories."""

import json
import xml.etree.ElementTree as ElementTree

import pytest

import manifest
import saved
from support.program import WALFAULT, walfault

CASES = {saved.path_of(case, "wrong"): case for case in manifest.CASES}
LOST = saved.SAVED / "acks.AckFirst.finding.wrong.jsonl"


def test_each_wrong_consumer_is_caught_with_no_wrong_cause_and_its_twin_passes():
    causes = []
    for path, case in CASES.items():
        wrong, twin = (
            manifest.recheck(WALFAULT, each) for each in (path, saved.path_of(case, "twin"))
        )
        assert (twin.status, case.advice in twin.kinds("advice")) == (0, False), twin.output
        if case.advice:
            assert (wrong.status, case.advice in wrong.kinds("advice")) == (0, True), path
            continue
        assert wrong.status == 1, (path, wrong.output)
        # A run adds the replay, advice and what was tried to this.
        assert wrong.output.startswith("FAIL") and wrong.output.count("\n") <= 20, wrong.output
        (finding,) = wrong.report["findings"]
        assert finding["kind"] in [*case.findings, "corrupt"], path
        assert finding["cause"] in [None, *case.causes], path
        causes.append(finding["cause"])
    assert causes.count(None) <= len(causes) / 10


@pytest.mark.parametrize(("rows", "is_blamed"), [(10000, True), (3, False)])
def test_a_timeout_is_blamed_on_a_transaction_only_if_it_is_long(tmp_path, rows, is_blamed):
    history = (saved.SAVED / "manners.AnswersOnlyWhenAsked.finding.wrong.jsonl").read_text()
    (tmp_path / "h.jsonl").write_text(history.replace('"changes":10000', f'"changes":{rows}'))
    (finding,) = manifest.recheck(WALFAULT, tmp_path / "h.jsonl").report["findings"]
    assert (finding["cause"] == "sender-timeout") == is_blamed


def test_no_saved_history_is_left_over():
    wanted = {saved.path_of(case, which) for case in manifest.CASES for which in ("wrong", "twin")}
    assert set(saved.SAVED.iterdir()) == wanted


def test_a_recheck_writes_every_report(tmp_path):
    reports = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html"]
    result = walfault("verify", "--recheck", LOST, *reports, cwd=tmp_path, env={"PATH": "/nowhere"})
    assert result.stdout.startswith("FAIL  The consumer lost changes")
    assert json.loads((tmp_path / "r.json").read_text())["findings"][0]["cause"] == "early-ack"
    assert len(list(ElementTree.parse(tmp_path / "r.xml").iter("failure"))) == 1
    assert "killed with SIGKILL" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("flag", "status"),
    [
        ("--strict", 1),
        ("--strict=memory,out-of-order", 1),
        ("--strict=memory", 0),
        ("--strict=ordr", 2),
    ],
)
def test_strict_fails_on_the_kinds_that_it_names(flag, status):
    history = saved.SAVED / "batches.ReversesRows.out-of-order.wrong.jsonl"
    assert walfault("verify", flag, "--recheck", history).returncode == status


@pytest.mark.parametrize(
    ("change", "status", "expected"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"), 1, "never reached the sink"),
        (lambda text: "".join(text.splitlines(True)[:20]), 3, "ends before its verdict"),
        (lambda text: text[:-9], 2, "expected a JSON object on each line"),
        (lambda text: text.replace('"version":1', '"version":2'), 2, "h.jsonl:1: its format has"),
        (lambda text: "", 2, "h.jsonl: it is empty"),
    ],
    ids=["windows", "cut between lines", "cut in a line", "newer", "empty"],
)
def test_a_history_that_was_changed(tmp_path, change, status, expected):
    (tmp_path / "h.jsonl").write_text(change(LOST.read_text()))
    result = walfault("verify", "--recheck", "h.jsonl", cwd=tmp_path)
    assert (result.returncode, expected in result.stdout + result.stderr) == (status, True)


def test_a_recheck_takes_no_other_promise():
    result = walfault("verify", "--recheck", LOST, "--expect", "at-most-once")
    assert (result.returncode, "terms that are saved in it" in result.stderr) == (2, True)
