"""A real throw-away server, started without any of walfault's code, and databases on it."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg2

from support.program import wait_until

SETTINGS = {
    "listen_addresses": "127.0.0.1,::1",
    "unix_socket_directories": "",
    "wal_level": "logical",
    "max_replication_slots": 40,
    "max_wal_senders": 40,
    "max_prepared_transactions": 10,
    "max_connections": 120,
    "shared_buffers": "16MB",
    "wal_retrieve_retry_interval": "50ms",
    "fsync": "off",
    "autovacuum": "off",
    "timezone": "UTC",
}

# Newer minor releases refuse an output plugin that this setting does not list. Older ones refuse
# the setting.
PLUGINS = {"output_plugin_libraries": "pgoutput,test_decoding,wal2json,decoderbufs"}

# Only the role "scram" has to give a password.
HBA = "host all scram all scram-sha-256\nhost all all all trust\nhost replication all all trust\n"


def postgres_bin():
    """The newest of Debian's installations, unless WALFAULT_TEST_PG names a bin folder."""
    if chosen := os.environ.get("WALFAULT_TEST_PG"):
        return Path(chosen)
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(found, key=lambda path: float(path.parts[-3])).parent


def unprivileged():
    """The options that make subprocess run a program as an ordinary user."""
    if os.geteuid() != 0:
        return {}
    user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


@contextlib.contextmanager
def unprivileged_folder():
    with tempfile.TemporaryDirectory(prefix="walfault-test-", dir="/tmp") as folder:
        if account := unprivileged():
            shutil.chown(folder, account["user"], account["group"])
        yield Path(folder)


def reserve_port():
    """A socket that keeps its port from being handed out, and refuses connections to it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class Server:
    def __init__(self, folder, port):
        self.bin = postgres_bin()
        self.data = folder / "data"
        self.log_path = folder / "log"
        self.port = port

    def log(self):
        return self.log_path.read_text(errors="replace")

    def is_ready(self):
        lock = self.data / "postmaster.pid"
        return lock.exists() and "\nready" in lock.read_text()


def known_to(server, settings):
    listing = subprocess.check_output([server.bin / "postgres", "--describe-config"], text=True)
    names = {line.partition("\t")[0] for line in listing.splitlines()}
    return {name: value for name, value in settings.items() if name in names}


@contextlib.contextmanager
def running_server(**settings):
    with unprivileged_folder() as folder, reserve_port() as holder:
        server = Server(folder, holder.getsockname()[1])
        options = {"cwd": folder, **unprivileged()}
        initdb = [server.bin / "initdb", "-U", "postgres", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([*initdb, server.data], check=True, capture_output=True, **options)
        (server.data / "pg_hba.conf").write_text(HBA)
        settings = SETTINGS | known_to(server, PLUGINS) | settings | {"port": server.port}
        command = [server.bin / "postgres", "-D", server.data]
        command += [f"--{name}={value}" for name, value in settings.items()]
        with (
            server.log_path.open("w") as log,
            subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
        ):
            server.process = process
            try:
                wait_until(lambda: process.poll() is not None or server.is_ready(), "the server")
                assert process.poll() is None, server.log()
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


class Database:
    """One database, with a direct connection to it in autocommit mode."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.connection = self.connect()

    def dsn(self, port=None, host="127.0.0.1", user="postgres"):
        return f"host={host} port={port or self.server.port} user={user} dbname={self.name}"

    def connect(self, port=None, **parameters):
        connection = psycopg2.connect(self.dsn(port), **parameters)
        connection.autocommit = True
        return connection

    def sql(self, text, *parameters):
        """Returns the rows of the last statement, if it has any."""
        with self.connection.cursor() as cursor:
            cursor.execute(text, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    def value(self, text, *parameters):
        return self.sql(text, *parameters)[0][0]

    def create_slot(self, name="s", plugin="pgoutput"):
        self.sql("select pg_create_logical_replication_slot(%s, %s)", name, plugin)

    def drop_slots(self):
        def all_are_gone():
            self.sql("select pg_terminate_backend(active_pid) from pg_replication_slots")
            with contextlib.suppress(psycopg2.OperationalError, psycopg2.ProgrammingError):
                self.sql("select pg_drop_replication_slot(slot_name) from pg_replication_slots")
            return not self.sql("select from pg_replication_slots")

        wait_until(all_are_gone, "the slots to be dropped")
