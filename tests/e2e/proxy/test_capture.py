"""`proxy --capture`, as Wireshark and `decode` read it."""

import json
import resource
import struct
import subprocess

import psycopg2
import pytest

from support.program import PATIENCE, wait_until, walfault
from support.watch import watch
from support.wire import ServerError

CHECK_SUMS = ["-o", "ip.check_checksum:TRUE", "-o", "tcp.check_checksum:TRUE"]


def tshark(path, shown, *fields):
    """The values of `fields` in each packet that passes the filter `shown`."""
    command = ["tshark", "-n", "-r", path, *CHECK_SUMS, "-Y", shown, "-T", "fields"]
    command += [f"-e{field}" for field in fields]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
    return [line.split("\t") for line in result.stdout.splitlines()]


def packet_ends(path):
    """The offset at which each packet ends. The last must be the end of the file."""
    data, ends = path.read_bytes(), [24]
    while ends[-1] < len(data):
        ends.append(ends[-1] + 16 + struct.unpack_from("=I", data, ends[-1] + 8)[0])
    assert ends[-1] == len(data)
    return ends


@pytest.fixture
def pcap(tmp_path):
    return tmp_path / "proxy.pcap"


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_wireshark_sees_what_the_client_saw(published, start_proxy, connect, pcap, host):
    published.sql("insert into t values (1, repeat('x', 300000)), (2, 'dropped')")
    listen = f"[{host}]:0" if ":" in host else "0"
    rules = ["drop insert new.id=2", "drop ack", "reset after query text=bye"]
    proxy = start_proxy(*rules, listen=listen, arguments=["--capture", pcap])
    client = connect(proxy.port, host).log_in(published.name, replication="database")
    assert watch(client.start_replication(), "commit") == "begin relation 1 commit"
    client.ack(0x1122334455667788)
    client.send("Q", b"bye\0")
    assert watch(client, "commit") == "RST"
    proxy.stop()

    fields = ["tcp.srcport", "tcp.payload", "pgsql.query", "tcp.flags.str", "_ws.expert.message"]
    packets = tshark(pcap, "tcp", *fields)
    sent = bytes.fromhex("".join(p[1] for p in packets if p[0] != "5432"))
    received = bytes.fromhex("".join(p[1] for p in packets if p[0] == "5432"))
    assert b"x" * 300000 in received
    assert b"dropped" not in received
    assert bytes.fromhex("1122334455667788") in sent
    assert any(p[2].startswith("START_REPLICATION") for p in packets)
    assert (packets[-1][0], "R" in packets[-1][3]) == ("5432", True)
    expected = ("Connection", "TCP Zero Window segment", "TCP window update")
    assert [p[4] for p in packets if p[4] and not p[4].startswith(expected)] == []
    events = [json.loads(line) for line in walfault("decode", pcap).stdout.splitlines()]
    assert [event["type"] for event in events] == ["begin", "relation", "insert", "commit"]
    assert events[2]["new"] == {"id": "1", "v": "x" * 300000}
    assert pcap.stat().st_mode & 0o777 == 0o600


def test_no_secret_is_captured(db, start_proxy, pcap):
    proxy = start_proxy(arguments=["--capture", pcap])
    with db.connect(proxy.port).cursor() as cursor:
        cursor.execute("drop role if exists scram; create role scram login password 'hunter2'")
    psycopg2.connect(db.dsn(proxy.port, user="scram"), password="hunter2").close()
    proxy.stop()
    data = pcap.read_bytes()
    assert b"create role scram login password ****" in data
    assert [part for part in (b"hunter2", b"n=,r=", b",s=", b",p=") if part in data] == []
    kinds = tshark(pcap, "tcp.stream == 1 && pgsql.authtype", "pgsql.authtype")
    assert ",".join(kind for (kind,) in kinds) == "10,11,12,0"
    assert tshark(pcap, "_ws.malformed", "frame.number") == []


def test_a_kill_leaves_whole_packets(published, start_proxy, stream, pcap):
    published.sql("insert into t select i, repeat('x', 1000) from generate_series(1, 20000) i")
    proxy = start_proxy(arguments=["--capture", pcap])
    stream(proxy.port).events(500)
    proxy.kill()
    ends = packet_ends(pcap)
    assert set(range(4096, ends[-1], 4096)) <= set(ends), "a packet crosses a page"
    assert len(tshark(pcap, "tcp", "frame.number")) == len(ends) - 1 > 50
    assert walfault("decode", pcap).stdout.count('"insert"') >= 200


def test_a_full_disk_ends_the_capture_but_not_the_relay(published, start_proxy, stream, pcap):
    published.sql("insert into t values (1, repeat('x', 300000))")
    proxy = start_proxy(arguments=["--capture", pcap])
    resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (100001, 100001))
    assert watch(stream(proxy.port), "commit") == "begin relation 1 commit"
    wait_until(lambda: "cannot write the capture: File too large" in proxy.notes())
    assert proxy.stop(status=3).count("cannot write") == 1
    assert packet_ends(pcap)[-1] > 24


def test_a_password_that_an_error_quotes_stays_out(db, start_proxy, connect, pcap):
    proxy = start_proxy(arguments=["--capture", pcap])
    client = connect(proxy.port).log_in(db.name)
    with pytest.raises(ServerError, match='42601 .*"hunter2"'):
        client.query("alter role nobody password hunter2")
    proxy.stop()
    assert (b"C42601" in pcap.read_bytes(), b"hunter2" in pcap.read_bytes()) == (True, False)


def test_a_slot_that_was_not_created_does_not_name_the_plugin(
    published, start_proxy, connect, pcap
):
    published.sql("select pg_create_logical_replication_slot('json', 'wal2json')")
    published.sql("insert into t values (1)")
    proxy = start_proxy(arguments=["--capture", pcap])
    client = connect(proxy.port).log_in(published.name, replication="database")
    with pytest.raises(ServerError, match="42710"):
        client.query("CREATE_REPLICATION_SLOT json LOGICAL test_decoding")
    client.receive_until("Z")
    client.query("START_REPLICATION SLOT json LOGICAL 0/0", until="W")
    while client.receive()[1][:1] != b"w":
        pass
    proxy.stop()
    assert '"type":"insert"' in walfault("decode", pcap).stdout
