"""`walfault verify` as a command: its verdicts, reports, replays and refusals."""

import json
import re
import shlex
import xml.etree.ElementTree as ElementTree

import pytest

from support.program import ROOT, walfault
from support.verify import BRIEF, RUN, verify

TO_STDOUT = ROOT / "examples/python/to_stdout.py"


@pytest.fixture(scope="module")
def caught(tmp_path_factory):
    """A run on a consumer that acknowledges first, with an argument that YAML could misread."""
    folder = tmp_path_factory.mktemp("caught")
    odd = "${HOME} {x}: 'a' \"b\" #c\n\u00e9"
    (folder / "consumer").write_text(
        f'#!/bin/sh\n[ "$1" = {shlex.quote(odd)} ] && exec {RUN} acks.AckFirst\n'
    )
    (folder / "consumer").chmod(0o755)
    reports = ["--junit", "v.xml", "--html", "v.html"]
    return folder, verify(folder, *BRIEF, "--fail-fast", *reports, "--", "./consumer", odd)


def test_a_loss_is_told_as_a_story(caught):
    _, result = caught
    assert result.returncode == 1
    story = "LOST.*hold up.*acknowledged.*covers the missing.*SIGKILL.*Missing.*insert on wf_items"
    assert re.search(story + ".*Likely cause:.*Fix:.*reproduced 3 of 3", result.stdout, re.DOTALL)
    assert result.stdout.startswith("FAIL  The consumer lost changes")
    (finding,) = result.report["findings"]
    assert (result.report["verdict"], finding["kind"]) == ("fail", "lost")
    assert (finding["transactions"], finding["faults"]) == (3, 1)


def test_the_reports_hold_the_finding(caught):
    folder, _ = caught
    (failure,) = ElementTree.parse(folder / "v.xml").iter("failure")
    assert "never reached the sink" in failure.get("message")
    assert "killed with SIGKILL" in (folder / "v.html").read_text()


def test_a_replay_fails_in_another_checkout_until_the_bug_is_fixed(caught, tmp_path):
    folder, result = caught
    assert result.report["findings"][0]["replay"] == "walfault-out/lost-1.yaml"
    for name in "consumer", "walfault-out/lost-1.yaml":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text((folder / name).read_text())
    (tmp_path / "consumer").chmod(0o755)
    again = walfault("run", tmp_path / "walfault-out")
    assert (again.returncode, "lost: 3 committed" in again.stdout) == (1, True), again.stdout

    fixed = (folder / "consumer").read_text().replace("AckFirst", "AckAfter")
    (tmp_path / "consumer").write_text(fixed)
    assert walfault("run", tmp_path / "walfault-out").returncode == 0


def test_a_pass_says_what_it_did_not_check(tmp_path):
    twice = f"{TO_STDOUT} | sed -u p"
    result = verify(tmp_path, *BRIEF, "--only", "lost-acks", "--", "sh", "-c", twice)
    assert result.returncode == 0
    assert (result.report["verdict"], result.report["findings"]) == ("pass", [])
    assert result.report["duplicates"] > 0
    assert result.stdout.startswith("PASS  The consumer delivered every change at least once")
    said, coverage = (" ".join(text.split()) for text in (result.stdout, result.report["coverage"]))
    for claim in "Tried 2 of ", "--expect exactly-once", "Not checked":
        assert claim in said
    for detail in "Tried: lost-acks", "(--only)", "up to 2 times":
        assert (detail in said, detail in coverage) == (False, True)
    assert not (tmp_path / "walfault-out").exists()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (["./missing"], "cannot be started"),
        (["sh", "-c", "echo no $WALFAULT_DSN >&2; exit 7"], r"code 7.*no postgresql://\w+:\*\*\*@"),
        (["sleep", "600"], "never connected"),
        (["sh", "-c", "psql {dsn} -c 'select 1'"], "never polled its slot.*> select 1"),
        (["sh", "-c", f"{TO_STDOUT} >/dev/null"], "nothing .* reached the stdout sink"),
        (["env", "WALFAULT_PUBLICATION=other", TO_STDOUT], 'nothing .* "other"'),
    ],
    ids=["missing", "exits", "sleeps", "no stream", "no output", "wrong publication"],
)
def test_a_consumer_that_gets_nowhere_has_no_verdict(tmp_path, command, expected):
    result = verify(tmp_path, *BRIEF, "--patience", "3s", "--", *command)
    assert result.returncode == 3
    assert re.search(expected, result.stderr, re.DOTALL), result.stderr
    assert result.stdout.startswith("NO VERDICT")
    assert (result.report["verdict"], result.report["findings"]) == ("inconclusive", [])


def test_a_consumer_that_cannot_run_twice_at_once_is_run_alone(tmp_path):
    result = verify(tmp_path, *BRIEF, "--only", "kill", "--", "flock", "-n", "lock", TO_STDOUT)
    assert result.returncode == 0
    assert "one at a time" in " ".join(result.stdout.split())


def test_a_fault_whose_place_never_comes_is_no_pass(run_scenario):
    trial = {"consumer": [str(TO_STDOUT)], "parts": [], "faults": ["cut after delete 1 in rows"]}
    result = run_scenario(json.dumps({"steps": [{"trial": trial | {"parts": ["rows"]}}]}))
    assert (result.returncode, "place did not come" in result.stdout) == (3, True)
    assert "order" not in result.stdout


def test_faults_that_are_listed_against_the_order_of_their_parts_say_so(run_scenario):
    faults = ["kill at ack 1 in delete", "kill after begin 1 in rows"]
    trial = {"consumer": [str(TO_STDOUT)], "parts": ["rows", "delete"], "faults": faults}
    result = run_scenario(json.dumps({"steps": [{"trial": trial}]}))
    assert result.returncode == 3
    assert "list the faults in that order" in " ".join(result.stdout.split())


def test_scram_and_tls_can_be_demanded(tmp_path):
    checked = f'WALFAULT_DSN="${{WALFAULT_DSN%require}}verify-full" exec {TO_STDOUT}'
    demands = [*BRIEF, "--only", "cut", "--require-tls", "--require-scram", "--"]
    assert verify(tmp_path, *demands, "sh", "-c", checked).returncode == 0
    plain = verify(tmp_path, *demands, "sh", "-c", checked.replace("verify-full", "disable"))
    assert (plain.returncode, "accepts only TLS" in plain.stderr) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "needs a consumer"),
        ("--sink htp -- x", 'did you mean "http"'),
        ("--expect once -- x", "exactly-once"),
        ("--budget 5 -- x", "--budget: expected a duration"),
        ("--only kil -- x", 'did you mean "kill"'),
        ("--without trunkate -- x", 'did you mean "truncate"'),
        ("--set nonsense -- x", "SETTING=VALUE"),
        ("--dedupe none -- x", "goes with the http sink"),
        ("--sink command -- x", "needs --sink-read"),
        ("--slot Upper -- x", "lower-case"),
        ("-j 0 -- x", "from 1 to"),
        ("-- x {config}", "only with --template"),
    ],
)
def test_bad_usage(tmp_path, arguments, expected):
    result = walfault("verify", *arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert expected in result.stderr
