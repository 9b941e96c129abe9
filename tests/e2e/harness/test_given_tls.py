"""The proxy reaches a given server in every way that libpq does."""

import contextlib
import select
import shutil
import socket
import socketserver
import subprocess
import threading

import pytest

from support.program import walfault
from support.tls import PASSWORD, running_tls_server

READING = "steps: [{slot: s, plugin: test_decoding}, read: s, expect: nothing]"


@pytest.fixture(scope="module")
def secure():
    with running_tls_server() as database:
        yield database


@pytest.fixture
def read_from(tmp_path):
    def run(dsn, **variables):
        (tmp_path / "a.yaml").write_text(READING)
        environment = {"HOME": tmp_path} | variables
        result = walfault("run", "a.yaml", "--publisher", dsn, cwd=tmp_path, env=environment)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


@contextlib.contextmanager
def watching_names(port):
    """Relays to `port`. Yields its own, and for each connection whether TLS named localhost."""
    named = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                peers = {self.request: server, server: self.request}
                hello = None
                with contextlib.suppress(ConnectionError):
                    while data := (ready := select.select(peers, [], [])[0][0]).recv(1 << 16):
                        if not hello and ready is self.request and data[:2] == b"\x16\x03":
                            named.append(b"localhost" in (hello := data))
                        peers[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay.server_address[1], named
        finally:
            relay.shutdown()


@pytest.mark.parametrize("sslsni", [1, 0])
def test_the_servers_name_is_sent_in_any_mode(secure, read_from, sslsni):
    with watching_names(secure.server.port) as (port, named):
        read_from(f"{secure.dsn(port, 'localhost', 'tls')} sslmode=require sslsni={sslsni}")
    assert set(named) == {bool(sslsni)}


def test_the_default_certificate_with_a_passphrase(secure, read_from, tmp_path):
    folder = tmp_path / ".postgresql"
    folder.mkdir()
    shutil.copy(secure.certificates / "client.crt", folder / "postgresql.crt")
    encrypt = ["openssl", "pkey", "-aes256", "-passout", "pass:phrase"]
    files = ["-in", secure.certificates / "client.key", "-out", folder / "postgresql.key"]
    subprocess.run([*encrypt, *files], check=True)
    read_from(secure.dsn(user="certified") + " sslpassword=phrase")


def test_variables_that_hold_only_for_the_server_itself(secure, read_from):
    variables = {"PGCHANNELBINDING": "require", "PGHOSTADDR": "127.0.0.1", "PGPASSWORD": PASSWORD}
    read_from(secure.dsn(host="db.invalid", user="scram"), **variables)
