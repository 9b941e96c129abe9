"""Runs in the background, and what they may leave behind."""

import contextlib
import os
import signal
import subprocess
import textwrap
from pathlib import Path

from support.manual import fenced_blocks
from support.program import PATIENCE, ROOT, WALFAULT

PASSING = "steps: [{sql: select 1, returns: 1}]\n"
FAILING = "steps: [{sql: select 1, returns: 2}]\n"
SKIPPED = "requires: {postgres: '>=99'}\n" + PASSING
IDLE_RULE = "steps: [{rule: drop ack}]\n"
REPLICATING = """
    steps:
      - sql: create table t (id int primary key)
        at: [publisher, subscriber]
      - sql: create publication p for table t; insert into t values (1)
      - subscribe: sub
        publication: p
      - rule: delay insert for=10ms
      - sql: insert into t values (2)
      - same: t
"""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))


def output_of(*command, **options):
    command = list(map(str, command))
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def heed_the_keyboard():
    """A shell starts its background jobs, which these tests may be, with these signals ignored."""
    for number in signal.SIGINT, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def in_background(home, *arguments, env=None):
    """Runs walfault in `home`, in a process group of its own."""
    with subprocess.Popen(
        [WALFAULT, *map(str, arguments)],
        cwd=home,
        env=os.environ | {"TMPDIR": str(home / "tmp")} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=heed_the_keyboard,
    ) as run:
        try:
            yield run
        finally:
            run.terminate()
            run.wait(PATIENCE)


def processes_in(folder):
    """Servers work in their data folders, and everything else where the run was started."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if str((process / "cwd").readlink()).startswith(str(folder)):
                found.append((process / "cmdline").read_text().replace("\0", " "))
    return found


def docker_things_of(pid):
    """The containers and networks that the run with this process number owns."""
    options = ("--filter=label=walfault.owner", '--format={{.ID}} {{.Label "walfault.owner"}}')
    lines = output_of("docker", "ps", "--all", *options).splitlines()
    lines += output_of("docker", "network", "ls", *options).splitlines()
    return [line.split()[0] for line in lines if line.endswith(f"-{pid}")]


def inventory(admin):
    """Everything on a server that a run could leave or harm."""
    return admin.sql(
        """select 'database', datname::text from pg_database
           union all select 'slot', concat(slot_name, ' ', confirmed_flush_lsn)
                     from pg_replication_slots
           union all select 'subscription', subname from pg_subscription
           union all select 'origin', roname from pg_replication_origin
           union all select 'prepared', gid from pg_prepared_xacts
           union all select 'role', rolname from pg_roles
           union all select 'setting', setconfig::text from pg_db_role_setting
           order by 1, 2"""
    )


def code_blocks(page, language):
    """For blocks that are only read. support.manual has those that are run."""
    return [text for kind, text in fenced_blocks(ROOT / "docs" / page) if kind == language]
