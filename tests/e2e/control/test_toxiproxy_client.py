"""The published Python client of Toxiproxy, unchanged."""

import fcntl
import importlib
import json
import socket
import subprocess
import sys

import pytest

from support.control import passes, port_of, receive
from support.program import ROOT

PACKAGES = ["toxiproxy-python==0.1.1", "future==1.0.0"]
ATTRIBUTES = {
    "latency": {"latency": 1, "jitter": 2},
    "bandwidth": {"rate": 3},
    "slow_close": {"delay": 4},
    "timeout": {"timeout": 5},
    "reset_peer": {"timeout": 6},
    "slicer": {"average_size": 7, "size_variation": 1, "delay": 8},
    "limit_data": {"bytes": 9},
    "packet_loss": {"loss_rate": 0.1, "correlation": 0.25},
    "noop": {},
}


@pytest.fixture(scope="module")
def library():
    folder = ROOT / "build" / PACKAGES[0].replace("==", "-")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "installed").open("a") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX)
        if not marker.seek(0, 2):
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--upgrade", "--target", folder, *PACKAGES], check=True)
            marker.write("yes")
    sys.path.append(str(folder))
    return importlib.import_module("toxiproxy")


@pytest.fixture
def toxiproxy(library, control, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = library.Toxiproxy()
    client.update_api_consumer("127.0.0.1", control.port)
    return client


@pytest.fixture
def proxy(toxiproxy, upstream):
    return toxiproxy.create(f"localhost:{upstream.port}", "my proxy")


def test_it_starts_with_no_proxies(toxiproxy):
    assert toxiproxy.running()
    assert json.loads(toxiproxy.version())["version"] == "2.12.0"
    assert toxiproxy.proxies() == {}


def test_a_proxy_goes_down_comes_back_and_is_destroyed(toxiproxy, proxy, upstream):
    port = port_of(proxy.listen)
    client, server = upstream.connect_through(port)
    assert passes(client, server)
    with proxy.down():
        assert receive(client) == receive(server) == b""
        assert not toxiproxy.get_proxy("my proxy").enabled
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
    client, server = upstream.connect_through(port)
    assert passes(server, client)
    toxiproxy.destroy_all()
    assert receive(client) == b""
    assert toxiproxy.proxies() == {}


def test_every_toxic_is_made_listed_and_reset(toxiproxy, proxy, upstream):
    for kind, attributes in ATTRIBUTES.items():
        proxy.add_toxic(type=kind, stream="upstream", toxicity=0.3, attributes=attributes)
    toxics = proxy.toxics()
    assert {toxic.type: toxic.attributes for toxic in toxics.values()} == ATTRIBUTES
    assert toxics["slicer_upstream"].toxicity == 0.3
    proxy.disable()
    assert toxiproxy.reset()
    assert proxy.toxics() == {}
    assert passes(*upstream.connect_through(port_of(proxy.listen)))


def test_a_toxic_acts_until_it_is_destroyed(proxy, upstream):
    proxy.add_toxic(type="limit_data", name="short", attributes={"bytes": 4})
    client, server = upstream.connect_through(port_of(proxy.listen))
    server.sendall(b"truncated")
    assert receive(client) == b"trun"
    assert proxy.destroy_toxic("short")
    client, server = upstream.connect_through(port_of(proxy.listen))
    assert passes(server, client, b"truncated")


def test_errors_become_its_exceptions(library, proxy):
    proxy.add_toxic(type="noop")
    with pytest.raises(library.exceptions.ProxyExists, match="toxic already exists"):
        proxy.add_toxic(type="noop")
    with pytest.raises(library.exceptions.InvalidToxic, match="invalid toxic type"):
        proxy.add_toxic(type="gremlins")
    with pytest.raises(library.exceptions.NotFound, match="toxic not found"):
        proxy.destroy_toxic("none")


def test_populate_leaves_an_equal_proxy_alone(toxiproxy, proxy):
    same = {"name": proxy.name, "listen": proxy.listen, "upstream": proxy.upstream}
    made = toxiproxy.populate([same, same | {"name": "new", "listen": "localhost:0"}])
    assert [each.name for each in made] == ["new"]
