"""Rules and scenario expectations with each plugin, and what is said where they cannot apply."""

import json

import pytest

from support.program import walfault

PLUGINS = {
    "test_decoding": ("test_decoding", []),
    "wal2json-1-chunks": ("wal2json", ["-o", "pretty-print=1"]),
    "wal2json-2": ("wal2json", ["-o", "format-version=2"]),
    "decoderbufs": ("decoderbufs", []),
    "binary": ("pgoutput", ["-o", "binary=true", "--publication", "p"]),
}
BUNDLED = ("wal2json", ["-o", "write-in-chunks=0"])


@pytest.fixture
def through(published, start_proxy):
    """through(plugin, *rules) gives what comes of two transactions, as words, and the proxy."""

    def run(plugin, *rules):
        published.create_slot("other", plugin[0])
        published.sql("insert into t values (1, 'a'), (2, 'b')")
        published.sql("insert into t values (3, 'c'); delete from t where id = 1")
        proxy = start_proxy(*rules, log=True)
        dsn = published.dsn(proxy.port)
        result = walfault("decode", dsn, "--slot", "other", "--until", "now", *plugin[1])
        events = [json.loads(line) for line in result.stdout.splitlines()]
        words = [e["new"]["v"] if "new" in e else e["type"] for e in events]
        return " ".join(word for word in words if word != "relation"), proxy

    return run


@pytest.mark.parametrize("name", PLUGINS)
def test_rules_work_with_each_plugin(through, name):
    rules = ["drop insert table=t new.id=1", "set insert new.v=b to new.v=oops"]
    rules += ["duplicate txn key.id=1", "cut after commit nth=9"]
    seen, proxy = through(PLUGINS[name], *rules)
    assert seen == "begin oops commit" + " begin c delete commit" * 2
    assert '"cut after commit nth=9": matched 2, fired 0' in proxy.stop()
    assert "cannot" not in proxy.notes()


@pytest.mark.parametrize(
    ("rule", "seen", "counts"),
    [
        ("drop txn new.v=b", "begin c delete commit", "matched 1, fired 1"),
        ("drop data nth=2", "begin a b commit", "matched 2, fired 1"),
        ("cut before insert nth=3", "begin a b commit", "matched 3, fired 1"),
        ("cut after insert", "begin a b commit", "matched 1, fired 1"),
        ("cut inside txn key.id=1", "begin a b commit", "matched 1, fired 1"),
    ],
)
def test_a_transaction_in_one_message_is_matched_by_its_events(through, rule, seen, counts):
    found, proxy = through(BUNDLED, rule)
    assert found == seen
    assert counts in proxy.stop()
    logged = [r["type"] for r in proxy.records() if r["type"] not in ("keepalive", "ack")]
    assert logged[:4] == ["begin", "insert", "insert", "commit"]
    passed = [r for r in proxy.records() if r["type"] != "ack" and not r.get("dropped")]
    words = [r["new"]["v"] if "new" in r else r["type"] for r in passed]
    assert [word for word in words if word != "keepalive"] == seen.split()


@pytest.mark.parametrize(
    ("plugin", "reasons"),
    [
        (
            BUNDLED,
            {
                "drop insert": "wal2json sends a whole transaction as one message",
                "set insert to new.v=x": "wal2json sends a whole transaction as one message",
                "fail inside txn": "wal2json sends a whole transaction as one message",
                "drop truncate": "in this stream, wal2json sends no truncate",
            },
        ),
        (
            ("test_decoding", ["-o", "include-xids=0"]),
            {
                "drop relation": "in this stream, test_decoding sends no relation",
                "drop txn xid=7": "in this stream, test_decoding gives begin no xid",
                "drop delete old.v=a": "test_decoding does not tell a whole old row from a key",
            },
        ),
    ],
)
def test_a_rule_that_cannot_apply_is_told_on_once(through, plugin, reasons):
    seen, proxy = through(plugin, *reasons)
    assert seen == "begin a b commit begin c delete commit"
    for rule, reason in reasons.items():
        assert proxy.notes().count(f'"{rule}" cannot apply here: {reason}') == 1


SCENARIO = """
    requires: {plugins: [wal2json, decoderbufs]}
    matrix: {plugin: [test_decoding, wal2json, decoderbufs]}
    steps:
      - sql: create table t (id int primary key)
      - slot: s
        plugin: ${plugin}
      - sql: insert into t values (1), (2)
      - read: s
      - expect: [begin, insert new.id=1, insert table=t, commit]
      - sql: select ${insert.new.id}
        returns: 2
      - expect: nothing
"""


def test_expectations_work_with_each_plugin_or_say_why_not(run_scenario):
    assert run_scenario(SCENARIO).report["passed"] == 3
    result = run_scenario(SCENARIO.replace("begin,", "begin, relation,"), "--filter", "*wal2json*")
    assert "it cannot hold: in this stream, wal2json sends no relation" in result.stdout
