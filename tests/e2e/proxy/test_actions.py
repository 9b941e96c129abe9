"""Each action, as a client on a real server sees it."""

import time

import psycopg2
import pytest

from support.program import wait_until
from support.watch import confirmed, slot_column, watch


@pytest.fixture
def loaded(published):
    """Three transactions wait in the slot. The last one's row has the id 9."""
    for values in ["(1, 'a'), (2, 'b')", "(3, 'c')", "(9, 'z')"]:
        published.sql(f"insert into t values {values}")
    return published


STORIES = {
    "drop insert nth=2": "begin relation 1 commit begin 3 commit begin 9",
    "drop txn nth=1": "begin relation 3 commit begin 9",
    "drop txn new.v=c": "begin relation 1 2 commit begin 9",
    "duplicate commit times=1": "begin relation 1 2 commit commit begin 3 commit begin 9",
    "duplicate row new.id=3 copies=2": "begin relation 1 2 commit begin 3 3 3 commit begin 9",
    "duplicate txn nth=2": "begin relation 1 2 commit begin 3 commit begin 3 commit begin 9",
    "reorder insert times=1": "begin relation 2 1 commit begin 3 commit begin 9",
    "reorder txn times=1": "begin relation 3 commit begin relation 1 2 commit begin 9",
    "set insert new.v=b to new.id=1234": "begin relation 1 1234 commit begin 3 commit begin 9",
    "cut commit": "begin relation 1 2 FIN",
    "cut inside insert nth=2": "begin relation 1 half FIN",
    "cut after commit nth=2": "begin relation 1 2 commit begin 3 commit FIN",
    "reset inside txn nth=2": "begin relation 1 2 commit begin 3 RST",
    "fail after row nth=3 code=53100": "begin relation 1 2 commit begin 3 FATAL 53100 FIN",
}


def test_each_rule_tells_its_story(loaded, start_proxy, stream):
    stories = {}
    for rule in STORIES:
        proxy = start_proxy(rule)
        stories[rule] = watch(stream(proxy.port), "9")
        assert proxy.stop().endswith(", fired 1\n")
        wait_until(lambda: not slot_column(loaded, "active"), "the slot to be free")
    assert stories == STORIES


def test_a_cut_reaches_the_server_and_counters_outlast_it(loaded, start_proxy, stream):
    proxy = start_proxy("cut insert every=3")
    for expected in ["begin relation 1 2 commit begin FIN"] * 2:
        assert watch(stream(proxy.port), "9") == expected
        wait_until(lambda: not slot_column(loaded, "active"), "the slot to be free")
    assert 'rule 1 "cut insert every=3": matched 6, fired 2\n' in proxy.stop()


def test_cutting_only_the_client_leaves_the_slot_held(loaded, start_proxy, stream):
    proxy = start_proxy("cut after commit side=client")
    client = stream(proxy.port)
    assert watch(client, "9") == "begin relation 1 2 commit FIN"
    client.close()
    with pytest.raises(Exception, match="55006 .* is active"):
        stream(proxy.port)
    assert slot_column(loaded, "active_pid") == client.pid


def test_the_other_side_follows_when_the_time_is_up(loaded, start_proxy, stream):
    proxy = start_proxy("reset after begin side=server for=300ms")
    started = time.monotonic()
    assert watch(stream(proxy.port), "9") in ("begin FIN", "begin RST")
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize(
    "rule", ["delay insert nth=2 for=400ms", "freeze after insert nth=1 for=400ms"]
)
def test_what_follows_waits_and_then_comes_in_order(loaded, start_proxy, stream, rule):
    proxy = start_proxy(rule)
    started = time.monotonic()
    client = stream(proxy.port)
    assert watch(client, "2") == "begin relation 1 2"
    assert time.monotonic() - started >= 0.4
    assert watch(client, "9") == "commit begin 3 commit begin 9"


def test_acks_pass_a_delay_but_not_a_freeze(loaded, start_proxy, stream):
    before = confirmed(loaded)
    frozen = start_proxy("freeze after commit")
    client = stream(frozen.port, options="-c wal_sender_timeout=1s")
    end = client.events(5)[-1].lsn
    client.ack(end)
    wait_until(lambda: not slot_column(loaded, "active"), "the server to give up")
    assert confirmed(loaded) == before
    frozen.wait_for_note("closed by the server")
    client.socket.setblocking(False)
    with pytest.raises(BlockingIOError):
        client.receive()

    client = stream(start_proxy("delay after commit").port)
    client.ack(client.events(5)[-1].lsn)
    wait_until(lambda: confirmed(loaded) == end, "the ACK")


def test_the_server_gets_acks_as_the_rules_leave_them(loaded, start_proxy, stream):
    proxy = start_proxy("drop ack nth=1", "set ack to flush=+1kB")
    client = stream(proxy.port)
    end = client.events(5)[-1].lsn
    client.ack(end + 5000)
    client.ack(end)
    wait_until(lambda: confirmed(loaded) == end + 1024, "the changed ACK")


def test_corrupt_keeps_the_framing_and_repeats_under_a_seed(loaded, start_proxy, stream):
    def first_insert(*rules, seed="1"):
        proxy = start_proxy(*rules, arguments=["--seed", seed])
        events = stream(proxy.port).events(5)
        assert events[-1].kind == "commit"
        proxy.stop()
        wait_until(lambda: not slot_column(loaded, "active"), "the slot to be free")
        return events[2].payload

    rule = "corrupt insert nth=1 bytes=3"
    clean, damaged = first_insert(), first_insert(rule)
    assert sum(a != b for a, b in zip(clean, damaged, strict=True)) == 3
    assert first_insert(rule) == damaged != first_insert(rule, seed="2")


def test_split_delivers_a_message_in_pieces(loaded, start_proxy, stream):
    client = stream(start_proxy("split commit nth=1 size=20 gap=1h").port)
    assert watch(client, "2") == "begin relation 1 2"
    client.fill(20)
    assert len(client.buffer) == 20


def test_throttle_limits_the_rate(published, start_proxy, stream):
    published.sql("insert into t values (9, repeat('x', 50000))")
    proxy = start_proxy("throttle data rate=100kB")
    started = time.monotonic()
    assert stream(proxy.port).events(3)[-1].row == ["9", "x" * 50000]
    assert time.monotonic() - started >= 0.45


def test_a_ping_asks_for_a_reply_at_a_position_already_delivered(loaded, start_proxy, stream):
    client = stream(start_proxy("ping commit nth=1").port)
    commit = client.events(5)[-1]
    ping = client.event(keepalives=True)
    assert (ping.wants_reply, ping.lsn) == (True, commit.lsn)


def test_a_delayed_query_reaches_the_server_before_fail_closes(published, start_proxy):
    proxy = start_proxy("delay query match=insert for=200ms", "fail after query match=insert")
    connection = published.connect(proxy.port)
    connection.autocommit = True
    with pytest.raises(psycopg2.Error):
        connection.cursor().execute("insert into t values (1)")
    wait_until(lambda: published.value("select count(*) from t") == 1, "the row")
