"""Faults in walfault's own world give a clear message and no verdict, and leave nothing."""

import contextlib
import os
import resource
import shutil
import socket
import subprocess
from pathlib import Path

import psycopg2
import pytest

from support.postgres import postgres_bin, unprivileged
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault
from support.runs import PASSING, in_background, processes_in, write_files


def run(home, text, *flags, env=None, **options):
    write_files(home, {"a.yaml": text})
    variables = {"TMPDIR": home / "tmp"} | (env or {})
    result = walfault("run", "a.yaml", *flags, cwd=home, env=variables, **options)
    print(result.stdout[:5000], result.stderr)
    assert not os.listdir(home / "tmp") and not processes_in(home)
    return result.returncode, result.stdout + result.stderr


def in_shell(home, script, *prefix):
    """In the script, $0 is walfault."""
    command = [*prefix, "bash", "-c", script, WALFAULT]
    result = subprocess.run(
        command, cwd=home, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    return result.returncode, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("size", "step"),
    [
        ("8m", "sql: select 1"),
        ("60m", "sql: create table t as select generate_series(1, 3000000)"),
        ("60m", "exec: cat /dev/zero >$WALFAULT_STATE_DIR/fill; true"),
    ],
    ids=["no room for a cluster", "a statement fails", "every step holds"],
)
def test_a_full_disk(home, size, step):
    if in_shell(home, "mount -t tmpfs none tmp", "unshare", "--mount")[0]:
        pytest.skip("cannot mount a small disk")
    write_files(home, {"a.yaml": f"steps:\n  - {step}\n    within: 1min"})
    script = f"""mount -t tmpfs -o size={size} none tmp; TMPDIR=$PWD/tmp "$0" run a.yaml
                 echo "exit $?, left: $(ls -A tmp)."
              """
    _, output = in_shell(home, script, "unshare", "--mount")
    assert output.count("exit 3, left: .") == 1, output
    assert "No space left on device" in output or "is full; set TMPDIR" in output


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_is_lost(home, redirection):
    write_files(home, {"a.yaml": PASSING})
    code, output = in_shell(home, f'"$0" run a.yaml -j1 --repeat 10000 {redirection}')
    assert code == 3 and "cannot write to stdout" in output


def test_closed_stdin_and_stderr_do_no_harm(home):
    write_files(home, {"a.yaml": PASSING})
    code, output = in_shell(home, '"$0" run a.yaml <&- 2>&-')
    assert code == 0 and output.endswith("1 passed, 0 failed\n")


def limit_descriptors(count):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))


def test_too_few_descriptors_to_begin(home):
    code, output = run(home, PASSING, preexec_fn=limit_descriptors(8))
    assert code == 3 and "raise `ulimit -n`" in output


def test_descriptors_that_run_out_midway(home):
    steps = "".join(f"  - {{sql: select 1, session: s{n}}}\n" for n in range(90))
    text = "publisher: {settings: {max_connections: 100}}\nsteps:\n" + steps
    code, output = run(home, text, preexec_fn=limit_descriptors(90))
    assert code == 3 and "in the way, so there is no verdict: Too many open files" in output


def test_a_server_that_dies_at_start(home):
    code, output = run(home, "publisher: {settings: {shared_buffers: lots}}\n" + PASSING)
    assert code == 3 and "the publisher did not start" in output
    assert 'invalid value for parameter "shared_buffers"' in output


def test_an_installation_whose_initdb_fails(home):
    write_files(home, {"bin/initdb": "#!/bin/sh\necho out of order >&2; exit 1"})
    (home / "bin/initdb").chmod(0o755)
    (home / "bin/postgres").symlink_to(postgres_bin() / "postgres")
    code, output = run(home, PASSING, "--pg", "bin")
    assert code == 3 and "exited with code 1" in output and "out of order" in output


PAUSED = """
    steps:
      - sql: select 1
      - {before}
      - exec: touch paused; until [ -e go ]; do sleep 0.01; done
        within: 2min
      - {after}
"""


@contextlib.contextmanager
def paused_run(home, before="sql: select 1", after="sql: select 1"):
    write_files(home, {"a.yaml": PAUSED.format(before=before, after=after)})
    with in_background(home, "run", "a.yaml") as process:
        wait_until(lambda: (home / "paused").exists() or process.poll() is not None)
        (settings,) = home.glob("tmp/*/*/publisher/postgresql.conf")
        process.port = int(settings.read_text().split("\nport = ")[1].split()[0])
        yield process


def test_a_port_that_is_taken_during_a_restart(home):
    with paused_run(home, "stop: publisher", "start: publisher") as process:
        with socket.socket() as polite, pytest.raises(OSError, match="in use"):
            polite.bind(("127.0.0.1", process.port))
        with socket.create_server(("127.0.0.1", process.port)):
            (home / "go").touch()
            output, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 3 and "Address already in use" in output


def test_other_users_are_shut_out(home):
    with paused_run(home) as process:
        for password in ("", "postgres"):
            with pytest.raises(psycopg2.OperationalError, match="password"):
                psycopg2.connect(
                    host="127.0.0.1", port=process.port, user="postgres", password=password
                )
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "walfault"
        password = (cache / "password").read_text()
        assert not any(password in command for command in processes_in(home))
        stage = next(home.glob("tmp/*/*/publisher")).parent
        for path in [cache, stage.parent, stage, *stage.parent.iterdir(), *stage.iterdir()]:
            assert path.stat().st_mode & 0o066 == 0, path
        assert (stage / "publisher").stat().st_mode & 0o077 == 0
        assert str(process.port) not in str(list(Path("/tmp").glob(".s.PGSQL.*")))


DAEMONS = """
    steps:
      - consumer: stubborn
        run: trap '' TERM; sleep 600 & sleep 600
      - exec: setsid -f sleep 601; {more}
        within: 10min
"""


def test_daemons_and_programs_that_ignore_sigterm_end_with_the_run(home):
    assert run(home, DAEMONS.format(more="setsid -f env -i sleep 602"))[0] == 0


def test_the_next_run_ends_the_daemons_of_a_killed_one(home):
    more = "setsid -f env -i sh -c 'touch started; sleep 602'; sleep 603"
    write_files(home, {"a.yaml": DAEMONS.format(more=more)})
    with in_background(home, "run", "a.yaml") as process:
        wait_until((home / "started").exists)
        os.killpg(process.pid, 9)
    assert "sleep 601 " in processes_in(home)
    assert run(home, PASSING)[0] == 0


def test_processes_that_it_did_not_start_are_left_alone(home):
    write_files(home, {"a.yaml": PASSING})
    code, output = in_shell(home, 'exec "$0" run a.yaml > >(tail -n 1)')
    assert code == 0 and "1 passed" in output


@pytest.mark.parametrize("flood", ["yes a line of output", "cat /dev/zero >&2"])
def test_a_flood_of_output(home, flood):
    code, output = run(home, f"steps:\n  - exec: {flood}\n    within: 1min")
    assert code == 3 and "over the limit of 256 MB" in output and len(output) < 20000


def test_runs_share_the_template_cache_and_repair_it(home):
    write_files(home, {"a.yaml": PASSING})
    variables = {"XDG_CACHE_HOME": str(home / "cache")}
    with contextlib.ExitStack() as stack:
        runs = [
            stack.enter_context(in_background(home, "run", "a.yaml", env=variables))
            for _ in range(3)
        ]
        assert [process.wait(PATIENCE) for process in runs] == [0, 0, 0]
    (control,) = home.glob("cache/walfault/*/data/global/pg_control")
    control.unlink()
    assert run(home, PASSING, env=variables)[0] == 0
    assert control.exists()


def test_a_temporary_folder_that_cannot_be_used(home):
    program = shutil.copy(WALFAULT, home)
    code, output = run(home, PASSING, env={"TMPDIR": "/proc"}, program=program, **unprivileged())
    assert code == 3 and "set TMPDIR" in output


CONSUMER = ROOT / "examples/python/to_stdout.py"
BRIEFLY = ["verify", "-j1", "--only", "reset", "--budget", "1ms"]


def verify(home, script, *flags):
    """In the script, $0 is a correct consumer."""
    command = [*BRIEFLY, *flags, "--", "sh", "-c", script, CONSUMER]
    result = walfault(*command, cwd=home, env={"TMPDIR": home / "tmp"})
    print(result.stdout[:5000], result.stderr)
    assert not os.listdir(home / "tmp") and not processes_in(home)
    return result.returncode, result.stdout + result.stderr


def test_a_consumer_that_forks_daemons_and_floods_its_stderr(home):
    script = """setsid -f env -i sleep 600 >&2
                head -c 20000000 /dev/zero >&2; exec "$0"
             """
    code, output = verify(home, script, "--junit", "/dev/full")
    assert "PASS" in output and len(output) < 20000
    assert code == 3 and "cannot write /dev/full" in output


def test_a_consumer_that_ignores_sigterm_and_floods_its_sink(home):
    code, output = verify(home, "trap '' TERM; cat /dev/zero", "--patience", "1s")
    assert code == 3 and len(output) < 20000
