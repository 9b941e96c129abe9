"""Signals at random moments. Nothing outlives an interrupted run, or the run after a killed one.

ci/chaos runs many more rounds."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

from support.postgres import Database, running_server
from support.program import PATIENCE, ROOT, wait_until, walfault
from support.runs import (
    PASSING,
    docker_things_of,
    in_background,
    inventory,
    processes_in,
    write_files,
)

ROUNDS = int(os.environ.get("WALFAULT_CHAOS_ROUNDS", "0"))
SEED = os.environ.get("WALFAULT_CHAOS_SEED", "1")
SIGNALS = [signal.SIGKILL, signal.SIGINT, signal.SIGTERM]
CASES = [(command, kind) for command in ("run", "verify") for kind in ("local", "docker", "given")]
QUICK_CASES = [("run", "local"), ("run", "docker"), ("verify", "local"), ("verify", "given")]

# Long enough to reach the second scenario or trial. Many rounds go on further.
LATEST_SECONDS = {"local": 3, "docker": 8, "given": 4}

BUSY = """
    steps:
      - sql: create table t (id int primary key)
        at: [publisher, subscriber]
      - sql: create publication p for table t; insert into t values (1)
      - slot: spare
      - subscribe: sub
        publication: p
      - consumer: stubborn
        run: trap '' INT TERM; setsid -f sleep 600; sleep 600
      - same: t
"""
EXAMPLE = ROOT / "examples/python/to_stdout.py"
CONSUMER = ["sh", "-c", 'setsid -f sleep 600 >/dev/null 2>&1; exec "$0"', EXAMPLE]
ARGUMENTS = {
    "run": ["busy.yaml", "--repeat", 1000],
    "verify": ["--budget", "10min", "--", *CONSUMER],
}


@contextlib.contextmanager
def servers(kind, request):
    """Yields the flags, and the given servers."""
    if kind != "given":
        yield [f"--docker={request.getfixturevalue('image')}"] if kind == "docker" else [], []
        return
    with running_server() as first, running_server() as second:
        pair = [Database(first, "postgres"), Database(second, "postgres")]
        yield ["--publisher", pair[0].dsn(), "--subscriber", pair[1].dsn()], pair


def strike(home, arguments, send, number, delay):
    """Returns the process number that the run had."""
    with in_background(home, *arguments) as run:
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(delay)
        assert run.poll() is None, run.stdout.read()
        send(run.pid, number)
        struck = time.monotonic()
        assert run.wait(PATIENCE) == -number
        print(f"ended after {time.monotonic() - struck:.1f}s")
    return run.pid


@pytest.mark.parametrize(("command", "kind"), CASES if ROUNDS else QUICK_CASES)
def test_nothing_is_left(command, kind, home, request):
    chance = random.Random(f"{SEED} {command} {kind}")
    write_files(home, {"busy.yaml": BUSY, "next.yaml": PASSING})
    with servers(kind, request) as (flags, given):
        before = list(map(inventory, given))
        for turn in range(-(-ROUNDS // len(CASES)) or 1):
            number = SIGNALS[turn % len(SIGNALS)]
            send = chance.choice([os.kill, os.killpg])
            delay = chance.uniform(0, LATEST_SECONDS[kind] * (3 if ROUNDS else 1))
            print(f"{send.__name__} {number.name} after {delay:.3f}s")
            pid = strike(home, [command, "-j2", *flags, *ARGUMENTS[command]], send, number, delay)
            if number == signal.SIGKILL:
                result = walfault(
                    "run", "next.yaml", *flags, cwd=home, env={"TMPDIR": home / "tmp"}
                )
                assert result.returncode == 0, result.stdout + result.stderr
            assert not os.listdir(home / "tmp")
            assert kind != "docker" or not docker_things_of(pid)
            assert list(map(inventory, given)) == before
            wait_until(lambda: not processes_in(home), "the killed processes to go")
