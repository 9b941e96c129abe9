"""The flags of `walfault run` that choose what runs, where and how often."""

import json
import os
import re
from pathlib import Path

import pytest

from support.postgres import postgres_bin
from support.program import ROOT, walfault
from support.runs import PASSING, SKIPPED, write_files


def names(*arguments, **options):
    result = walfault("run", "--list", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return [line.split()[0] for line in result.stdout.splitlines()]


def test_without_a_path_the_bundled_scenarios_are_taken(tmp_path):
    assert names(cwd=tmp_path) == names(ROOT / "scenarios")
    assert names("--filter", "no-ack-res*", cwd=tmp_path) == ["no-ack-resend"]
    assert "sender-timeout" in names("--filter", "timeouts/*", cwd=tmp_path)


def test_shards_share_out_every_scenario_once(tmp_path):
    write_files(tmp_path, {f"{name}.yaml": PASSING for name in "abcde"})
    shards = [names(tmp_path, "--shard", f"{k}/3") for k in (1, 2, 3)]
    assert shards == [["a", "d"], ["b", "e"], ["c"]]
    empty = walfault("run", tmp_path, "--shard", "6/6")
    assert (empty.returncode, "shard 6/6 is empty" in empty.stderr) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--shard 0/2", 2, "K from 1 to N"),
        ("--shard 3/2", 2, "K from 1 to N"),
        ("--shard 2", 2, "K from 1 to N"),
        ("-j0", 2, "-j: expected a whole number from 1"),
        ("--repeat many", 2, "--repeat: expected a whole number"),
        ("--junti x", 2, 'did you mean "--junit"'),
        ("--publsher x", 2, 'did you mean "--publisher"'),
        ("--pg 15 --docker", 2, "give only one"),
        ("--subscriber x", 2, "needs --publisher"),
        ("--docker postgres:17", 2, "write --docker=postgres:17"),
        ("--filter nothing", 3, "matches none"),
        ("--pg 99", 3, "PostgreSQL 99 is not installed"),
        ("--pg /nonexistent", 3, "holds no PostgreSQL server"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, code, message):
    write_files(tmp_path, {"a.yaml": PASSING})
    result = walfault("run", *arguments.split(), "a.yaml", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (code, "")
    assert message in result.stderr


def test_check_names_every_wrong_file_and_needs_no_server(tmp_path):
    write_files(tmp_path, {"good.yaml": PASSING, "a.yaml": "stepz: []", "b.yaml": "steps: [sq: 1]"})
    wrong = walfault("run", "--check", tmp_path, "--pg", "99")
    assert wrong.returncode == 2
    assert re.findall(r"(\w+)\.yaml:1", wrong.stderr) == ["a", "b"]
    assert walfault("run", "--check", tmp_path / "good.yaml", "--pg", "99").returncode == 0


def test_a_skip_gives_its_reason_and_fails_only_when_strict_or_alone(tmp_path):
    write_files(tmp_path, {"a.yaml": PASSING, "b.yaml": SKIPPED})
    result = walfault("run", tmp_path)
    assert result.returncode == 0
    assert re.search(r"^skip  b: .*>=99", result.stdout, re.MULTILINE)
    assert result.stdout.endswith("1 passed, 0 failed, 1 skipped\n")
    assert walfault("run", tmp_path, "--strict").returncode == 3
    assert walfault("run", tmp_path / "b.yaml").returncode == 3


def test_jobs_run_side_by_side(tmp_path):
    meeting = """
        matrix: {me: [a, b]}
        steps:
          - exec: touch ${me}; until [ -e a ] && [ -e b ]; do sleep 0.01; done
            within: 1min
    """
    write_files(tmp_path, {"meet.yaml": meeting})
    assert walfault("run", "meet.yaml", "-j2", cwd=tmp_path).returncode == 0


def test_each_repeat_runs_on_each_installation_and_is_kept(home):
    (home / "other").symlink_to(postgres_bin())
    write_files(home, {"a.yaml": "steps: [sql: create table only_once ()]"})
    flags = ["--pg", postgres_bin(), "--pg", "other", "--repeat", 2, "--keep", "--json", "r.json"]
    variables = {"TMPDIR": home / "tmp", "XDG_CACHE_HOME": home / "cache"}
    result = walfault("run", "a.yaml", *flags, cwd=home, env=variables)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"({postgres_bin()})" in result.stderr and f"({home}/other)" in result.stderr
    runs = json.loads((home / "r.json").read_text())["scenarios"]
    version = runs[0]["postgres"]
    assert [run["name"] for run in runs] == [f"a on {version} #{n}" for n in (1, 1, 2, 2)]

    assert walfault("run", "a.yaml", cwd=home, env=variables).returncode == 0
    kept = Path(re.search(r"files and logs in (.*)", result.stderr)[1])
    assert len(list(kept.glob("*-a/publisher.log"))) == 4
    assert os.listdir(home / "tmp") == [kept.name]
