"""Plain proxies and toxics on real sockets. The Check suite has each toxic's exact timetable."""

import random
import select
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.control import passes, receive
from support.postgres import reserve_port
from support.program import PATIENCE, wait_until

HOUR = 3_600_000


def bytes_read(control, side):
    return control.call("GET", "/proxies/p/connections")[0][f"bytes_from_{side}"]


def test_the_server_may_speak_first(ends):
    client, server = ends
    assert passes(server, client)


@pytest.mark.parametrize(
    "first", [b"\0", b"\0\0\0\x09\0\3", b"\x16\3\1", struct.pack("!II", 8, 80877103)]
)
def test_nothing_is_held_or_answered_however_much_it_looks_like_postgres(ends, first):
    client, server = ends
    assert passes(client, server, first)
    assert passes(server, client, b"S")
    assert passes(client, server, b"Q\0")


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("noop", {}),
        ("latency", {"latency": 5, "jitter": 5}),
        ("bandwidth", {"rate": 100_000}),
        ("slicer", {"average_size": 3000, "size_variation": 2000}),
    ],
)
def test_a_large_transfer_and_a_half_close_cross_intact(control, ends, kind, attributes):
    client, server = ends
    control.add_toxic("p", kind, "upstream", **attributes)
    data = random.Random(1).randbytes(12 << 20)
    with ThreadPoolExecutor() as threads:
        received = threads.submit(receive, server)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        assert received.result() == data
    assert passes(server, client)


def test_latency_delays_one_direction(control, ends):
    client, server = ends
    control.add_toxic("p", "latency", latency=200)
    control.add_toxic("p", "slow_close", delay=200)
    start = time.monotonic()
    assert passes(server, client)
    server.close()
    assert time.monotonic() - start >= 0.2
    assert receive(client) == b""
    assert time.monotonic() - start >= 0.4


@pytest.mark.parametrize("release", ["delete", "update", "reset"])
@pytest.mark.parametrize("kind", ["latency", "bandwidth"])
def test_what_a_toxic_holds_is_released_in_order(control, ends, kind, release):
    client, server = ends
    path = control.add_toxic("p", kind, latency=HOUR, rate=0)
    for count, part in enumerate([b"1", b"2", b"3"], 1):
        server.sendall(part)
        wait_until(lambda count=count: bytes_read(control, "server") == count)
    assert passes(client, server)
    assert not select.select([client], [], [], 0)[0]
    requests = {
        "delete": ("DELETE", path),
        "update": ("PATCH", path, {"attributes": {"latency": 0, "rate": 1000}}),
        "reset": ("POST", "/reset"),
    }
    control.call(*requests[release])
    assert receive(client, 3) == b"123"


def test_a_timeout_discards_and_its_removal_closes(control, ends):
    client, server = ends
    path = control.add_toxic("p", "timeout", "upstream", timeout=0)
    client.sendall(b"lost")
    wait_until(lambda: bytes_read(control, "client") == 4)
    assert control.call("GET", "/proxies/p/connections")[0]["toxics"] == ["timeout_upstream"]
    control.call("DELETE", path)
    assert receive(server) == receive(client) == b""


def test_a_timeout_closes_a_silent_connection(control, ends):
    control.add_toxic("p", "timeout", timeout=20)
    assert [receive(end) for end in ends] == [b"", b""]


def test_reset_peer_resets_both_sides(control, ends):
    assert passes(*ends)
    control.add_toxic("p", "reset_peer", "upstream")
    ends[0].sendall(b"lost")
    for end in ends:
        with pytest.raises(ConnectionResetError):
            receive(end)


def test_a_client_is_closed_if_the_upstream_is_unreachable(control):
    with reserve_port() as holder:
        port = control.create("p", holder.getsockname()[1])
        with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as client:
            assert receive(client) == b""
    control.wait_for_note("p: conn 1: .* Connection refused")


def test_a_new_upstream_drops_connections_and_keeps_the_port(control, upstream):
    port = control.create("p", upstream.port)
    client, _ = upstream.connect_through(port)
    control.call("PATCH", "/proxies/p", {"upstream": f"localhost:{upstream.port}"})
    assert receive(client) == b""
    assert passes(*upstream.connect_through(port))


def test_a_port_in_use_makes_no_proxy(control, upstream):
    body = {"name": "p", "upstream": "127.0.0.1:1", "listen": f"127.0.0.1:{upstream.port}"}
    status, answer = control.request("POST", "/proxies", body)
    assert (status, "Address already in use" in answer["error"]) == (500, True)
    assert control.call("GET", "/proxies") == {}
