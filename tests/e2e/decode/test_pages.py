"""Runs the transcripts in the tutorial and in the pages on decode, events, rebuild and timeouts.

A line after "$ " is typed, a ⏎ is an Enter on its stdin, and "..." stands for any other lines.
"""

import json
import os
import re
import shlex
import socket
import subprocess

import pytest

from support.manual import block_to_run, blocks_to_run
from support.pcap import CAPTURES
from support.postgres import reserve_port
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault

pytestmark = pytest.mark.manual

END = "-- end of command --"


def steady(lines):
    """Without what differs from run to run. Whether a begin's ACK moves the slot is chance."""
    unsteady = r"\b0/[0-9A-F]{2,} *|\b\d{3,}\b|(stays at|moved to)(?=.*whole)"
    lines = [re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "T", line) for line in lines]
    return sorted(" ".join(re.sub(unsteady, "N ", line).split()) for line in lines)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Shell:
    """Commands are read from a pipe, and their output goes to a terminal."""

    def __init__(self, command, folder, env):
        self.screen, terminal = os.openpty()
        env = (
            os.environ | env | {"PATH": f"{WALFAULT.parent}:{os.environ['PATH']}", "NO_COLOR": "1"}
        )
        streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
        self.process = subprocess.Popen(command, cwd=folder, env=env, bufsize=0, **streams)
        os.close(terminal)
        os.set_blocking(self.screen, False)
        self.type("true")

    def type(self, command, enters=0):
        keys = "\\n" * enters
        self.process.stdin.write(f"{{ {command}\n}} < <(printf '{keys}'); echo {END}\n".encode())
        shown = bytearray()

        def has_ended():
            try:
                shown.extend(os.read(self.screen, 1 << 16))
            except BlockingIOError:
                assert self.process.poll() is None, shown
            return shown.endswith(f"{END}\r\n".encode())

        wait_until(has_ended, command)
        return shown.decode().splitlines()[:-1]

    def close(self):
        self.process.communicate(b"kill $(jobs -p) 2>/dev/null; wait\n", PATIENCE)
        os.close(self.screen)


def follow(transcripts, shell, ports):
    entries = re.split(r"^\$ ", "".join(transcripts), flags=re.MULTILINE)[1:]
    assert entries
    for entry in entries:
        command, *lines = entry.splitlines()
        for written, port in ports.items():
            command = command.replace(written, str(port))
        shown = shell.type(command, lines.count("⏎"))
        if listen := re.search(r"--listen (\d+)", command):
            wait_until(lambda port=int(listen[1]): is_listening(port), command)
        expected = steady(line for line in lines if line not in ("⏎", "..."))
        if "..." in lines:
            assert set(expected) <= set(steady(shown)), (command, shown)
        else:
            assert steady(shown) == expected, command


def test_the_tutorial(tmp_path):
    with reserve_port() as server, reserve_port() as first, reserve_port() as second:
        env = {"PGPORT": str(server.getsockname()[1])}
        shell = Shell(block_to_run("docs/tutorial.md", "sh").split(), tmp_path, env)
        try:
            ports = {"6432": first.getsockname()[1], "6433": second.getsockname()[1]}
            follow(blocks_to_run("docs/tutorial.md", "console"), shell, ports)
        finally:
            shell.close()


TRANSCRIPTS = {
    "decode.md": blocks_to_run("docs/decode.md", "console"),
    "events.md": blocks_to_run("docs/events.md", "console"),
    "rebuild.md": blocks_to_run("docs/rebuild.md", "console"),
}


@pytest.mark.parametrize("page", TRANSCRIPTS)
def test_the_examples(db, page):
    env = {"PGHOST": "127.0.0.1", "PGUSER": "postgres", "PGDATABASE": db.name}
    shell = Shell(["bash"], ROOT, env | {"PGPORT": str(db.server.port)})
    try:
        follow(TRANSCRIPTS[page], shell, {})
    finally:
        shell.close()


def test_the_example_scenario(run_scenario):
    assert run_scenario(block_to_run("docs/rebuild.md", "yaml")).returncode == 0


def test_the_capture_for_a_diagnosis(published, backlog, tmp_path):
    command = block_to_run("docs/timeouts.md", "sh").removeprefix("sudo ")
    command = command.replace("5432", str(published.server.port))
    # tcpdump gives up its rights before it opens the file, so it is handed an open one.
    command = command.replace("incident.pcap", "- -U").replace("CLIENT_OR_PUBLISHER", "127.0.0.1")
    capture = tmp_path / "incident.pcap"
    published.sql("insert into t values (1)")
    with (
        capture.open("wb") as file,
        subprocess.Popen(shlex.split(command), stdout=file, stderr=subprocess.PIPE) as tcpdump,
    ):
        if not any(b"listening on" in line for line in tcpdump.stderr):
            pytest.skip("this user may not capture packets")
        try:
            backlog()
            wait_until(lambda: '"type":"commit"' in walfault("decode", capture).stdout)
        finally:
            tcpdump.terminate()


def test_the_query_for_a_blocked_subscriber(db):
    assert db.sql(block_to_run("docs/timeouts.md", "sql")) == []


def test_every_type_and_field_in_the_captures_is_documented():
    page = (ROOT / "docs/events.md").read_text()
    for capture in CAPTURES.glob("v*.pcap"):
        for event in map(
            json.loads, walfault("decode", capture, "--keepalives").stdout.splitlines()
        ):
            assert all(f"`{word}`" in page for word in [event["type"], *event]), event
