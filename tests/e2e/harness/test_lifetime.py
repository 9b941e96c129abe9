"""A run works for any user, and leaves no process or file behind, however it ends."""

import contextlib
import os
import shutil
import signal

import pytest

from support.postgres import unprivileged
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault
from support.runs import in_background, processes_in

ENDLESS = """
matrix: {copy: [1, 2]}
steps:
  - sql: create table t (id int)
    at: [publisher, subscriber]
  - sql: create publication p for table t
  - subscribe: sub
    publication: p
  - consumer: stubborn
    run: trap '' INT TERM; sleep 600 & touch started-${copy}; wait
  - sql: select pg_sleep(600)
    within: 10min
"""


@contextlib.contextmanager
def endless_run(home):
    (home / "endless.yaml").write_text(ENDLESS)
    with in_background(home, "run", "endless.yaml", "-j", "2") as run:
        wait_until(lambda: len(list(home.glob("started-*"))) == 2 or run.poll() is not None)
        assert len(processes_in(home / "tmp")) > 4
        yield run


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGQUIT)],
    ids=["Ctrl-C", "SIGTERM", "SIGQUIT"],
)
def test_an_interrupted_run_leaves_nothing(home, send, number):
    with endless_run(home) as run:
        send(run.pid, number)
        output, _ = run.communicate(timeout=PATIENCE)
    assert run.returncode == -number
    assert "pass" not in output and "FAIL" not in output
    assert list((home / "tmp").iterdir()) == []
    wait_until(lambda: not processes_in(home))


def test_a_killed_run_stops_its_servers_and_the_next_removes_its_files(home):
    with endless_run(home) as run:
        run.kill()
        wait_until(lambda: not processes_in(home))
    assert list((home / "tmp").iterdir()) != []
    (home / "short.yaml").write_text("steps: [sql: select 1]")
    assert walfault("run", home / "short.yaml", env={"TMPDIR": home / "tmp"}).returncode == 0
    assert list((home / "tmp").iterdir()) == []


def test_an_ordinary_user_without_a_home_can_run_scenarios(home):
    program = shutil.copy(WALFAULT, home)
    scenario = shutil.copy(ROOT / "scenarios/duplicates/duplicate-dropped-ack.yaml", home)
    variables = {"TMPDIR": home / "tmp", "HOME": "/nonexistent", "XDG_CACHE_HOME": ""}
    result = walfault("run", scenario, program=program, env=variables, cwd=home, **unprivileged())
    assert result.returncode == 0, result.stdout + result.stderr
    assert list((home / "tmp").iterdir()) == []
    assert not processes_in(home)
