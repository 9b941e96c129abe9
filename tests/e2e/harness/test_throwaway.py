"""`walfault proxy` with a publisher of its own, --ready, and the pytest example."""

import contextlib
import json
import os
import re
import signal
import sys
from pathlib import Path

import psycopg2
import pytest

from support.postgres import postgres_bin
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault
from support.runs import docker_things_of, in_background, output_of, processes_in


def value(dsn, query):
    with contextlib.closing(psycopg2.connect(dsn)) as connection:
        cursor = connection.cursor()
        cursor.execute(query)
        return cursor.fetchone()[0]


def await_ready(path, proxy):
    wait_until(lambda: path.exists() or proxy.poll() is not None)
    assert path.exists(), proxy.stdout.read()
    return json.loads(path.read_text())


def assert_nothing_is_left(home):
    assert [path.name for path in home.rglob("*")] == ["tmp"]
    assert processes_in(home) == []


def test_a_publisher_is_started_behind_the_proxy_and_removed(home):
    options = ["--ready=ready.json", "--set=work_mem=5MB", "--rule=fail query match=doomed"]
    with in_background(home, "proxy", "--pg", postgres_bin(), *options) as proxy:
        ready = await_ready(home / "ready.json", proxy)
        assert (home / "ready.json").stat().st_mode & 0o777 == 0o600
        assert ready["dsn"] == "postgresql://{user}:{password}@{host}:{port}/{database}".format(
            **ready
        )
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+", ready["control"])
        assert ready["pid"] == proxy.pid
        assert value(ready["dsn"], "show work_mem") == "5MB"
        assert value(ready["publisher_dsn"], "select 'doomed'") == "doomed"
        with pytest.raises(psycopg2.Error):
            value(ready["dsn"], "select 'doomed'")
        assert "ready to accept" in Path(ready["publisher_log"]).read_text()
        proxy.terminate()
        output = proxy.communicate(timeout=PATIENCE)[0]
    assert proxy.returncode == 0, output
    assert ready["password"] not in output
    assert_nothing_is_left(home)


def test_the_proxy_ends_if_its_publisher_does(home):
    with in_background(home, "proxy", "--pg") as proxy:
        dsn = next(line for line in proxy.stdout if line.startswith("connect to ")).split()[-1]
        lock_file = Path(value(dsn, "show data_directory"), "postmaster.pid")
        os.kill(int(lock_file.read_text().split()[0]), signal.SIGQUIT)
        assert proxy.wait(PATIENCE) == 3
        output = proxy.stdout.read()
    assert "the publisher is no longer running" in output
    assert "received immediate shutdown request" in output
    assert_nothing_is_left(home)


def test_a_publisher_in_a_container(home, image):
    with in_background(home, "proxy", f"--docker={image}", "--ready=ready.json") as proxy:
        assert value(await_ready(home / "ready.json", proxy)["dsn"], "show wal_level") == "logical"
        assert docker_things_of(proxy.pid)
    assert proxy.returncode == 0
    assert docker_things_of(proxy.pid) == []
    assert_nothing_is_left(home)


def test_a_publisher_that_cannot_start_is_never_ready(home):
    arguments = ["--pg", "--ready", "-", "--set", "work_mme=1"]
    result = walfault("proxy", *arguments, env={"TMPDIR": home / "tmp"})
    assert (result.returncode, result.stdout) == (3, "")
    assert 'unrecognized configuration parameter "work_mme"' in result.stderr
    assert_nothing_is_left(home)


def test_a_pipe_gets_the_line_and_stays(home):
    os.mkfifo(home / "pipe")
    with in_background(home, "proxy", "--control=0", "--ready=pipe") as proxy:
        assert "control API at" in proxy.stdout.readline()
        assert json.loads((home / "pipe").read_text()).keys() == {"control", "pid"}
    assert (home / "pipe").is_fifo()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--pg --docker", "give only one of them"),
        ("--pg --upstream 127.0.0.1:1", "give only one of them"),
        ("--pg --set work_mem", 'expected SETTING=VALUE, not "work_mem"'),
        ("--control 0 --set a=1", "--set is for the throw-away publisher"),
        ("--pg --ready - --capture -", "cannot both write to -"),
        ("--control 0 --ready nosuch/ready", "--ready: cannot write nosuch/ready"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    result = walfault("proxy", *arguments.split(), cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.manual
def test_the_pytest_example(home):
    environment = os.environ | {
        "PATH": f"{WALFAULT.parent}:{os.environ['PATH']}",
        "TMPDIR": str(home / "tmp"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-m", "pytest", "--quiet", ROOT / "examples/pytest"]
    assert "1 passed" in output_of(*command, cwd=home, env=environment, timeout=PATIENCE * 2)
    assert_nothing_is_left(home)
