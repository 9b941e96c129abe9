"""A running `walfault proxy --control`, and a plain TCP server to put behind it."""

import http.client
import json
import socket
import subprocess

from support.program import PATIENCE, WALFAULT
from support.proxy import Proxy


def port_of(address):
    return int(address.rpartition(":")[2])


class Control(Proxy):
    """`port` is the control server's."""

    def __init__(self, folder, arguments=(), address="0"):
        folder.mkdir()
        self.status = 0
        self.notes_path = folder / "stderr"
        with self.notes_path.open("w") as notes:
            command = [WALFAULT, "proxy", "--control", address, *arguments]
            self.process = subprocess.Popen(command, stderr=notes)
        self.port = int(self.wait_for_note(r"control API at \S+:(\d+)\n")[1])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, method, path, body=None, headers=None):
        """Returns the status and the body, which is parsed if it is JSON."""
        connection = self.connect()
        connection.request(method, path, body and json.dumps(body), headers or {})
        reply = connection.getresponse()
        text = reply.read().decode()
        connection.close()
        is_json = text and reply.getheader("Content-Type") == "application/json"
        return reply.status, json.loads(text) if is_json else text

    def call(self, method, path, body=None):
        status, answer = self.request(method, path, body)
        assert status < 300, answer
        return answer

    def create(self, name, upstream_port, **fields):
        """Returns the port of a new proxy."""
        body = {"name": name, "upstream": f"127.0.0.1:{upstream_port}", **fields}
        return port_of(self.call("POST", "/proxies", body)["listen"])

    def add_toxic(self, proxy, kind, stream="downstream", **attributes):
        """Returns the toxic's path."""
        body = {"type": kind, "stream": stream, "attributes": attributes}
        path = f"/proxies/{proxy}/toxics"
        return f"{path}/{self.call('POST', path, body)['name']}"

    def metrics(self):
        lines = self.call("GET", "/metrics").splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: int(value) for name, _, value in samples}


class Upstream:
    """A listener whose connections the test itself drives."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE)
        self.port = self.listener.getsockname()[1]
        self.sockets = [self.listener]

    def connect_through(self, port):
        """Returns the client's end and the server's."""
        client = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        server = self.listener.accept()[0]
        server.settimeout(PATIENCE)
        self.sockets += [client, server]
        return client, server

    def close(self):
        for each in self.sockets:
            each.close()


def receive(end, size=None):
    """Returns `size` bytes, or fewer if the connection is closed first."""
    received = bytearray()
    while len(received) != size:
        if not (data := end.recv(size - len(received) if size else 1 << 18)):
            break
        received += data
    return bytes(received)


def passes(sender, receiver, data=b"hello"):
    sender.sendall(data)
    return receive(receiver, len(data)) == data
