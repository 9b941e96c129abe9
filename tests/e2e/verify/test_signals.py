"""Ctrl-C while a hook hangs, and the reports of a run that ends early."""

import os
import signal
from xml.etree import ElementTree

import pytest

from support.postgres import unprivileged_folder
from support.program import PATIENCE, ROOT, wait_until
from support.runs import in_background, write_files
from support.verify import BRIEF, verify

FILES = {
    "s.sql": "create table t (id serial primary key, v text)",
    "w.sql": "insert into t (v) values ('{token}')",
}
HANG = "touch hanging; sleep 600"


# The first trial runs in the main process, and the others in workers.
@pytest.mark.parametrize(
    "teardown", [HANG, f"if ! mkdir first; then {HANG}; fi"], ids=["main", "worker"]
)
def test_a_second_ctrl_c_ends_a_teardown_that_hangs(teardown):
    with unprivileged_folder() as home:
        home.chmod(0o755)
        (home / "tmp").mkdir()
        write_files(home, FILES)
        options = ["--schema=s.sql", "--workload=w.sql", "--teardown", teardown, "--junit=r.xml"]
        consumer = ROOT / "examples/python/to_stdout.py"
        with in_background(home, "verify", *options, *BRIEF, "-j2", "--", consumer) as run:
            wait_until(lambda: (home / "hanging").exists() or run.poll() is not None)
            os.killpg(run.pid, signal.SIGINT)
            said = next(line for line in run.stdout if "Ctrl-C again" in line)
            assert f"the teardown hook: {teardown}" in said
            os.killpg(run.pid, signal.SIGINT)
            run.communicate(timeout=PATIENCE)
        assert run.returncode == -signal.SIGINT and not os.listdir(home / "tmp")
        assert ElementTree.parse(home / "r.xml").find(".//error") is not None


def test_without_a_server_the_report_says_so(tmp_path):
    assert verify(tmp_path, "--pg=99", "--junit=r.xml", "--", "true").returncode == 3
    (error,) = ElementTree.parse(tmp_path / "r.xml").iter("error")
    assert "PostgreSQL 99 is not installed" in error.get("message")
