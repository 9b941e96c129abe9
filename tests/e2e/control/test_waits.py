"""Waiting for a rule, and the lists of findings and diagnoses."""

import json
import socket

import pytest

from support.control import port_of
from support.program import PATIENCE, wait_until
from support.watch import watch

PROXY = "/proxies/default"
WAIT = f"{PROXY}/rules/1/wait"


@pytest.fixture
def start(start_control, server):
    """start(*arguments) returns a control server, and the port of its proxy."""

    def start_with(*arguments):
        control = start_control("--listen=0", f"--upstream=127.0.0.1:{server.port}", *arguments)
        return control, port_of(control.call("GET", PROXY)["listen"])

    return start_with


def begin_wait(control, query=""):
    """The second request is answered after the first has been read."""
    connection = control.connect()
    connection.request("GET", f"{WAIT}?timeout={min(PATIENCE, 240)}s{query}")
    control.call("GET", "/version")
    return connection


def test_a_wait_ends_when_the_rule_has_fired_often_enough(start, published, stream):
    control, port = start("--rule=drop insert")
    client = stream(port)
    once, twice = begin_wait(control), begin_wait(control, "&fired=2")
    published.sql("insert into t values (1)")
    assert json.load(once.getresponse())["fired"] == 1
    assert watch(client, "commit") == "begin relation commit"
    published.sql("insert into t values (2)")
    assert json.load(twice.getresponse())["fired"] == 2
    assert control.call("GET", WAIT)["fired"] == 2


def test_a_wait_that_cannot_succeed_says_why(start):
    control, _ = start("--rule=drop ack")
    for query, status, message in [
        ("timeout=20ms", 408, 'gave up after 20ms: rule 1 "drop ack": matched 0, fired 0'),
        ("fried=2", 400, 'unknown parameter "fried"; did you mean "fired"?'),
        ("fired=0", 400, "fired: expected"),
        ("timeout=5", 400, "timeout: expected a duration"),
        ("timeout=1h", 400, "over the limit"),
        ("fired", 400, "expected a query such as"),
    ]:
        answer = control.request("GET", f"{WAIT}?{query}")
        assert (answer[0], message in answer[1]["error"]) == (status, True), answer
    waiting = begin_wait(control)
    control.call("POST", "/reset")
    assert waiting.getresponse().status == 404


def test_waits_that_are_left_open_do_not_harm_the_end(start):
    control, _ = start("--rule=drop ack")
    abandoned, kept = begin_wait(control), begin_wait(control)
    abandoned.sock.shutdown(socket.SHUT_RDWR)
    control.call("GET", "/version")
    control.stop()
    abandoned.close()
    kept.close()


def test_findings_and_diagnoses_are_listed(start, published, stream, tmp_path):
    log = tmp_path / "log.jsonl"
    control, port = start("--audit", "--diagnose", "--sender-timeout=1s", f"--log={log}")
    assert control.call("GET", f"{PROXY}/findings") == []
    assert control.call("GET", f"{PROXY}/diagnoses") == []
    client = stream(port, options="-c wal_sender_timeout=1s")

    def timeouts():
        found = control.call("GET", f"{PROXY}/findings")
        return [each for each in found if each["kind"] == "timeout"]

    finding = wait_until(timeouts)[0]
    assert finding["slot"] == "s"
    (diagnosis,) = wait_until(lambda: control.call("GET", f"{PROXY}/diagnoses"))
    assert (diagnosis["cause"], diagnosis["slot"]) == ("client-not-replying", "s")
    client.close()
    wait_until(lambda: not control.call("GET", f"{PROXY}/connections"))
    control.call("DELETE", f"{PROXY}/findings")
    assert control.call("GET", f"{PROXY}/findings") == []
    control.stop()
    assert finding in map(json.loads, log.read_text().splitlines())
