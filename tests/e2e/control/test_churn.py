"""Every kind of change, at random, while connections come and go. The sanitizers watch."""

import contextlib
import os
import random
import socket

import pytest

from support.program import wait_until
from support.wire import frame, startup_packet

TOXICS = ["latency", "bandwidth", "slow_close", "timeout", "reset_peer", "slicer", "limit_data"]
ATTRIBUTES = ["latency", "jitter", "rate", "delay", "timeout", "average_size", "bytes"]
RULES = ["delay query", "cut query", "freeze query", "reset query side=client", "duplicate query"]


def change(control, chance):
    attributes = {name: chance.choice([0, 1, 5, 4000]) for name in ATTRIBUTES}
    toxic = {"type": chance.choice(TOXICS), "name": chance.choice("abc"), "attributes": attributes}
    toxic |= {"stream": chance.choice(["upstream", "downstream"]), "toxicity": chance.random() * 2}
    rules = [rule["id"] for rule in control.call("GET", "/proxies/p/rules")]
    requests = [
        ("POST", "/proxies/p/toxics", toxic),
        ("PATCH", f"/proxies/p/toxics/{toxic['name']}", toxic),
        ("DELETE", f"/proxies/p/toxics/{toxic['name']}"),
        ("POST", "/proxies/p/rules", {"rule": chance.choice(RULES)}),
        ("DELETE", f"/proxies/p/rules/{chance.choice(rules or [0])}"),
        ("GET", "/proxies/p/connections"),
        ("GET", "/metrics"),
        ("POST", "/reset"),
    ]
    assert control.request(*chance.choice(requests))[0] in (200, 201, 204, 404, 409)


def stir(ends, chance):
    end = chance.choice(ends)
    with contextlib.suppress(OSError):
        end.setblocking(False)
        chance.choice(
            [lambda: end.send(frame("Q", b"x" * chance.choice([9, 900, 30000]) + b"\0"))] * 6
            + [lambda: end.recv(1 << 20), lambda: end.shutdown(socket.SHUT_WR), end.close]
        )()


@pytest.mark.parametrize("seed", range(int(os.environ.get("WALFAULT_TEST_ROUNDS", "2"))))
def test_nothing_is_left_once_faults_and_peers_are_gone(start_control, upstream, seed):
    control = start_control("--upstream-sslmode=disable")
    chance = random.Random(seed)
    port = control.create("p", upstream.port)
    upstream.listener.setblocking(False)
    ends = []
    for step in range(200):
        if step % 8 == 0:
            ends.append(socket.create_connection(("127.0.0.1", port)))
            ends[-1].sendall(startup_packet(user="u") if chance.random() < 0.7 else b"other")
        with contextlib.suppress(BlockingIOError):
            ends.append(upstream.listener.accept()[0])
        stir(ends[-8:], chance)
        change(control, chance)
    control.call("POST", "/reset")
    for end in ends:
        end.close()
    upstream.close()
    wait_until(lambda: not control.call("GET", "/proxies/p/connections"), "connections to end")
