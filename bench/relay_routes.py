"""The servers, proxies and clients that bench/relay puts together."""

import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import measure
from measure import BUILD, WALFAULT

STREAM_MILLISECONDS = 250
TABLE_RULES = [f"--rule=drop insert table=other{number}" for number in range(10)]
HAPROXY_CONFIG = """\
global
    maxconn 2000
    {tuning}
listen relay
    mode tcp
    timeout connect 5s
    timeout client 1m
    timeout server 1m
    bind fd@{listener}
    server mock 127.0.0.1:{upstream}
"""


@dataclass(frozen=True)
class Route:
    """A way to a server, and the process that listens there."""

    port: int
    process: "subprocess.Popen[str]"


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("a process did not get ready within a minute")
        time.sleep(0.01)


def start_walsender(stack: ExitStack) -> Route:
    command = [str(BUILD / "mock-walsender"), str(STREAM_MILLISECONDS)]
    process = stack.enter_context(measure.running(command, stdout=subprocess.PIPE))
    assert process.stdout
    return Route(int(process.stdout.readline()), process)


def start_haproxy(stack: ExitStack, upstream: Route, tuning: str = "") -> Route:
    config = Path(stack.enter_context(TemporaryDirectory())) / "haproxy.cfg"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd = listener.fileno()
        config.write_text(HAPROXY_CONFIG.format(tuning=tuning, listener=fd, upstream=upstream.port))
        process = measure.running(["haproxy", "-db", "-f", str(config)], pass_fds=[fd])
        return Route(listener.getsockname()[1], stack.enter_context(process))


def start_walfault(stack: ExitStack, upstream: Route, arguments: Sequence[str] = ()) -> Route:
    """Fails on leaving `stack` if walfault forwarded opaque bytes, which is an easier job."""
    notes = Path(stack.enter_context(TemporaryDirectory())) / "notes"
    command = [str(WALFAULT), "proxy", "--listen=0", f"--upstream=127.0.0.1:{upstream.port}"]

    def check_notes() -> None:
        if "streaming slot" not in notes.read_text() or "cannot" in notes.read_text():
            sys.exit(f"walfault did not follow the stream:\n{notes.read_text()[-2000:]}")

    stack.callback(check_notes)
    output = stack.enter_context(notes.open("w"))
    process = stack.enter_context(measure.running([*command, *arguments], stderr=output))
    wait_until(lambda: "\n" in notes.read_text())
    return Route(int(measure.find(r"listening on [\d.]+:(\d+)", notes.read_text())), process)


def start_postgres(stack: ExitStack) -> Route:
    """Starts the newest of Debian's servers. It trusts everyone, and does not offer TLS."""
    folder = Path(stack.enter_context(TemporaryDirectory(dir="/tmp")))
    options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
    if os.geteuid() == 0:
        shutil.chown(folder, "nobody")
        options["user"] = "nobody"
    initdb = [postgres_bin() / "initdb", "-U", "postgres", "-A", "trust", "--no-locale", "-N", "db"]
    subprocess.run([str(part) for part in initdb], check=True, **options)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(postgres_bin() / "postgres"), "-D", "db", "-p", str(port), "-k", ""]
    command += ["--wal_level=logical", "--fsync=off", "--autovacuum=off"]
    process = stack.enter_context(measure.running(command, stderr=subprocess.DEVNULL, **options))
    lock = folder / "db/postmaster.pid"
    wait_until(lambda: lock.exists() and "\nready" in lock.read_text())
    return Route(port, process)


def postgres_bin() -> Path:
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(found, key=lambda path: float(path.parts[-3])).parent


def run_client(program: str, route: Route, *arguments: str) -> str:
    dsn = f"host=127.0.0.1 port={route.port} user=postgres dbname=postgres"
    command = [str(postgres_bin() / program), "-d", dsn, *arguments]
    return subprocess.check_output(command, text=True, timeout=300).strip()


def sql(server: Route, text: str) -> str:
    return run_client("psql", server, "-XAtqc", text)


def fill_slot(server: Route, statements: str) -> None:
    """Leaves the slot "backlog" with what `statements` do to the table items."""
    sql(server, "create table items (id int primary key, note text)")
    sql(server, "create publication pub for table items")
    sql(server, "select pg_create_logical_replication_slot('backlog', 'pgoutput')")
    sql(server, statements)


def drain_slot(server: Route, route: Route, size_min: int) -> float:
    """Returns the seconds that pg_recvlogical takes to read a copy of that slot to its end."""
    sql(server, "select pg_copy_logical_replication_slot('backlog', 'copy', false)")
    end = sql(server, "select pg_current_wal_flush_lsn()")
    with NamedTemporaryFile() as output:
        arguments = ["--start", "-nF0", "-Scopy", f"-E{end}", f"-f{output.name}"]
        start = time.monotonic()
        run_client(
            "pg_recvlogical", route, *arguments, "-oproto_version=1", "-opublication_names=pub"
        )
        seconds = time.monotonic() - start
        if Path(output.name).stat().st_size < size_min:
            sys.exit("pg_recvlogical did not get the whole backlog")
    wait_until(lambda: not sql(server, "select 1 from pg_replication_slots where active"))
    sql(server, "select pg_drop_replication_slot('copy')")
    return seconds


def read_slot(route: Route, slot: str) -> float:
    command = [str(BUILD / "mock-client"), str(route.port), slot]
    return float(subprocess.check_output(command, timeout=300))


class Reader:
    """A client of the mock walsender, which reads only when told to."""

    def __init__(self, stack: ExitStack, route: Route, slot: str) -> None:
        self.socket = stack.enter_context(socket.create_connection(("127.0.0.1", route.port), 60))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = stack.enter_context(self.socket.makefile("rb"))
        self.send(b"", b"\0\3\0\0user\0bench\0replication\0database\0\0")
        self.receive(b"Z")
        options = "proto_version '1', publication_names 'pub'"
        self.send(b"Q", f"START_REPLICATION SLOT {slot} LOGICAL 0/0 ({options})\0".encode())
        self.receive(b"W")

    def send(self, tag: bytes, body: bytes) -> None:
        self.socket.sendall(tag + struct.pack("!I", len(body) + 4) + body)

    def receive(self, wanted: bytes) -> bytes:
        while True:
            tag, length = struct.unpack("!cI", self.input.read(5))
            body = self.input.read(length - 4)
            if tag == wanted:
                return body

    def ask(self, position: int) -> None:
        self.send(b"d", b"r" + struct.pack("!Q24x?", position, True))

    def hear(self, position: int) -> None:
        if self.receive(b"d")[:9] != b"k" + struct.pack("!Q", position):
            sys.exit("a client got another's answer")
