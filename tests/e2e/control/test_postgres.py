"""Rules, connections and metrics over HTTP, on a real server."""

import json
import struct

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.control import port_of
from support.postgres import reserve_port
from support.program import wait_until
from support.watch import confirmed, watch
from support.wire import Closed, ServerError, lsn_text

RULES = "/proxies/default/rules"


@pytest.fixture
def control(start_control, server):
    return start_control("--listen=0", f"--upstream=127.0.0.1:{server.port}")


@pytest.fixture
def port(control):
    return port_of(control.call("GET", "/proxies/default")["listen"])


def test_removing_a_delay_releases_what_it_held_in_order(control, port, published, stream):
    client = stream(port)
    status, rule = control.request("POST", RULES, {"rule": "delay insert new.id=2"})
    assert (status, rule) == (
        201,
        {"id": 1, "rule": "delay insert new.id=2", "matched": 0, "fired": 0},
    )
    published.sql("insert into t values (1), (2), (3)")
    assert watch(client, "1") == "begin relation 1"
    wait_until(
        lambda: control.metrics().get('walfault_messages_total{proxy="default",type="commit"}')
    )
    assert control.call("GET", RULES) == [rule | {"matched": 1, "fired": 1}]
    assert control.request("DELETE", f"{RULES}/1") == (204, "")
    assert watch(client, "commit") == "2 3 commit"
    assert control.call("GET", RULES) == []


def test_a_rule_reaches_a_connection_that_began_as_plain_tcp(control, db, connect):
    client = connect(control.create("p", db.server.port))
    client.socket.sendall(struct.pack("!II", 8, 80877103))
    assert client.socket.recv(1) == b"N"
    client.log_in(db.name)
    assert "protocol" not in control.call("GET", "/proxies/p")
    control.call("POST", "/proxies/p/rules", {"rule": "fail query match=doomed code=53100"})
    with pytest.raises(ServerError, match="53100"):
        client.query("select 'doomed'")
    assert control.call("GET", "/proxies/p/rules/1")["fired"] == 1
    assert control.call("GET", "/proxies/p")["protocol"] == "postgres"


def test_a_rule_that_cannot_see_into_a_connection_says_so(control, ends):
    ends[0].sendall(b"GET")
    ends[1].recv(3)
    control.call("POST", "/proxies/p/rules", {"rule": "drop ack"})
    control.wait_for_note('p: conn 1: rule 1 "drop ack" cannot apply here')


def test_a_cut_waits_for_what_a_toxic_still_holds(control, port, published, stream):
    client = stream(port)
    control.add_toxic("default", "latency", latency=100)
    control.call("POST", RULES, {"rule": "cut after insert"})
    published.sql("insert into t values (1), (2)")
    assert watch(client, "commit") == "begin relation 1 FIN"


def test_connections_and_metrics_follow_a_stream(control, port, published, stream):
    client = stream(port, application_name="app")
    control.call("POST", RULES, {"rule": "duplicate commit"})
    published.sql("insert into t select generate_series(1, 500); delete from t where id < 4")
    commit = client.events(506)[-1]
    assert commit.kind == "commit"

    (connection,) = control.call("GET", "/proxies/default/connections")
    expected = {"kind": "logical", "state": "streaming", "app": "app", "slot": "s"}
    assert connection.items() >= (expected | {"pid": client.pid, "flush_lsn": "0/0"}).items()
    assert port_of(connection["client"]) == client.socket.getsockname()[1]

    metrics = control.metrics()
    for kind, count in {"begin": 1, "insert": 500, "delete": 3, "commit": 1, "query": 1}.items():
        assert metrics[f'walfault_messages_total{{proxy="default",type="{kind}"}}'] == count
    assert metrics['walfault_faults_total{proxy="default",action="duplicate"}'] == 1
    behind = 'walfault_slot_unacknowledged_bytes{proxy="default",slot="s"}'
    assert metrics[behind] > 500 * 50

    client.ack(commit.lsn - 1000)
    wait_until(lambda: confirmed(published) == commit.lsn - 1000)
    before, metrics, after = (
        control.call("GET", "/proxies/default/connections")[0],
        control.metrics(),
        control.call("GET", "/proxies/default/connections")[0],
    )
    assert after["flush_lsn"] == lsn_text(commit.lsn - 1000)
    sent = [published.value("select %s::pg_lsn - '0/0'", c["sent_lsn"]) for c in (before, after)]
    assert sent[0] <= commit.lsn - 1000 + metrics[behind] <= sent[1]


def test_prometheus_reads_the_bytes_of_an_open_connection(control, ends):
    control.add_toxic("p", "timeout", "downstream")
    ends[1].sendall(b"dropped")
    ends[0].sendall(b"12345")
    ends[1].recv(5)

    def counts():
        families = text_string_to_metric_families(control.call("GET", "/metrics"))
        return {
            (sample.name.split("_")[2], sample.labels["direction"]): sample.value
            for family in families
            for sample in family.samples
            if sample.name.startswith("toxiproxy_proxy") and sample.labels["proxy"] == "p"
        }

    wait_until(lambda: counts()["received", "downstream"])
    assert counts() == {
        ("received", "upstream"): 5,
        ("sent", "upstream"): 5,
        ("received", "downstream"): 7,
        ("sent", "downstream"): 0,
    }


def test_the_log_names_the_proxy(start_control, published, stream, tmp_path):
    log = tmp_path / "log.jsonl"
    control = start_control("--log", log)
    client = stream(control.create("cdc", published.server.port, protocol="postgres"))
    published.sql("insert into t values (1)")
    watch(client, "commit")
    control.stop()
    assert {json.loads(line)["proxy"] for line in log.read_text().splitlines()} == {"cdc"}


def test_a_refused_client_is_closed_though_a_toxic_holds_its_first_packet(start_control, connect):
    with reserve_port() as holder:
        control = start_control("--listen=0", f"--upstream=127.0.0.1:{holder.getsockname()[1]}")
        control.call("POST", "/proxies/default/toxics", {"type": "latency", "stream": "upstream"})
        client = connect(port_of(control.call("GET", "/proxies/default")["listen"]))
        with pytest.raises(ServerError, match="08001"):
            client.log_in("any")
        with pytest.raises(Closed):
            client.receive()
