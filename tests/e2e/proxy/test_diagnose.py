"""`proxy --diagnose` on a real server. Bundled scenarios show each of the eight causes too."""

import json

import pytest

from support.program import wait_until, walfault
from support.watch import confirmed, watch
from support.wire import ServerError

SHORT_TIMEOUT = "-c wal_sender_timeout=1s"


def diagnoses(proxy):
    return [record for record in proxy.records() if record["type"] == "diagnosis"]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [((), "client-not-replying"), (("freeze before commit",), "network-silent")],
)
def test_a_timeout_is_diagnosed_once_in_the_notes_and_the_log(
    published, start_proxy, stream, rules, cause
):
    published.sql("insert into t values (1)")
    proxy = start_proxy(*rules, arguments=["--diagnose", "--sender-timeout=1s"], log=True)
    stream(proxy.port, options=SHORT_TIMEOUT)
    wait_until(lambda: diagnoses(proxy))
    notes = proxy.stop()
    (diagnosis,) = diagnoses(proxy)
    assert (diagnosis["cause"], diagnosis["slot"]) == (cause, "s")
    assert notes.count(f'diagnosis: {cause} on slot "s"') == 1
    assert all(f'rule "{rule}"' in json.dumps(diagnosis).replace("\\", "") for rule in rules)
    assert "diagnosis: 1 slot in trouble in 1 stream" in notes
    assert "audit" not in notes


def test_the_proxys_capture_gives_the_same_cause(published, start_proxy, stream, tmp_path):
    path = tmp_path / "proxy.pcap"
    proxy = start_proxy(arguments=["--diagnose", "--capture", path], log=True)
    stream(proxy.port)
    with pytest.raises(ServerError, match="55006"):
        stream(proxy.port)
    proxy.stop()
    assert [each["cause"] for each in diagnoses(proxy)] == ["slot-in-use"]
    assert json.loads(walfault("decode", path, "--diagnose").stdout)["cause"] == "slot-in-use"


def test_the_proxys_capture_shows_a_client_that_stopped_reading(
    published, start_proxy, stream, tmp_path
):
    published.sql("insert into t select generate_series(1, 12), repeat('x', 1000000)")
    path = tmp_path / "proxy.pcap"
    proxy = start_proxy(arguments=["--diagnose", "--sender-timeout=1s", "--capture", path])
    client = stream(proxy.port, options=SHORT_TIMEOUT)
    wait_until(lambda: "diagnosis: client-not-reading" in proxy.notes())
    while client.socket.recv(1 << 20):
        pass
    proxy.stop()
    result = walfault("decode", path, "--diagnose", "--sender-timeout=1s")
    assert json.loads(result.stdout)["cause"] == "client-not-reading"


def test_delays_and_pings_that_a_client_survives_are_no_trouble(published, start_proxy, stream):
    published.sql("insert into t values (1)")
    rules = ["ping commit", "delay commit for=500ms"]
    proxy = start_proxy(*rules, arguments=["--diagnose"])
    client = stream(proxy.port)
    position = client.events(4)[-1].lsn
    client.ack(position)
    wait_until(lambda: confirmed(published) == position)
    published.sql("insert into t values (2)")
    watch(client, "2")
    client.close()
    assert "diagnosis: 0 slots in trouble in 1 stream" in proxy.stop()
