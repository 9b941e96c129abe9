"""`walfault decode FILE`: the reference captures as they are, reshaped and damaged."""

import gzip
import json
import random
import re
import struct
import subprocess
from dataclasses import replace

import pytest

from support import pcap
from support.pcap import CAPTURES, FIN, RST, dialogue
from support.program import PATIENCE, WALFAULT, walfault
from support.wire import frame, startup_packet

NAMES = sorted(path.stem for path in CAPTURES.glob("*.pcap"))
BASIC = pcap.read("v1-basic")
SERVER_PORT = BASIC[0].destination


def decode(capture, *options):
    result = walfault("decode", "-", *options, input=capture, text=False)
    result.events = [json.loads(line) for line in result.stdout.splitlines()]
    result.said = result.stderr.decode()
    return result


def whole(capture, *options):
    result = decode(capture, *options)
    assert (result.returncode, result.said) == (0, "")
    return result.events


@pytest.fixture(scope="module")
def basic():
    return whole((CAPTURES / "v1-basic.pcap").read_bytes())


def xlog(payload, lsn=16, end=None):
    return frame("d", b"w" + struct.pack(">QQQ", lsn, end or lsn, 1) + payload)


SSL_REQUEST = struct.pack(">II", 8, 80877103)
TLS_HELLO = b"\x16\3\1\0\x20" + bytes(32)
LOGIN = [(0, startup_packet(replication="database")), (1, frame("Z", b"I"))]
START = [(0, frame("Q", b"START_REPLICATION SLOT s LOGICAL 0/0\0")), (1, frame("W", bytes(3)))]
BEGIN = (1, xlog(b"BEGIN 7"))
KEEPALIVE = (1, frame("d", b"k" + bytes(17)))


def index_of(marker):
    return next(i for i, segment in enumerate(BASIC) if marker in segment.data)


def kinds(events):
    return [event["type"] for event in events]


@pytest.mark.parametrize("name", NAMES)
def test_each_reference_capture_gives_its_expected_events(name):
    result = walfault("decode", CAPTURES / f"{name}.pcap")
    assert (result.returncode, result.stderr) == (0, "")
    lines = (CAPTURES / f"{name}.expect.jsonl").read_bytes().splitlines()
    for found, line in zip(result.stdout.splitlines(), lines, strict=True):
        event, expected = json.loads(found), json.loads(line)
        assert {key: event.get(key) for key in expected} == expected


@pytest.mark.parametrize(("link", "version"), zip(pcap.LINKS, [4, 6, 6, 6, 4, 6], strict=True))
def test_link_types_and_ip_versions(basic, link, version):
    assert whole(pcap.pcap(pcap.split(BASIC, 3), link, version)) == basic


@pytest.mark.parametrize("file_type", ["pcapng", "nsecpcap"])
def test_files_as_wireshark_saves_them(basic, file_type):
    command = ["editcap", "-F", file_type, CAPTURES / "v1-basic.pcap", "-"]
    assert whole(subprocess.run(command, capture_output=True, check=True).stdout) == basic


@pytest.mark.parametrize("seed", range(6))
def test_repeated_overlapping_and_shuffled_segments_change_nothing(seed):
    chance = random.Random(seed)
    original = pcap.read(NAMES[seed * 2])
    segments = pcap.split(original[2:], 17) + chance.sample(pcap.split(original[2:], 29), 30)
    turn = {id(s): i + chance.uniform(0, 10**seed) for i, s in enumerate(segments)}
    shuffled = original[:2] + sorted(segments, key=lambda segment: turn[id(segment)])
    assert whole(pcap.pcap(shuffled)) == whole(pcap.pcap(original))


def test_connections_are_told_apart_and_other_traffic_is_passed_over(basic):
    other = pcap.read("test-decoding")
    web = dialogue((0, b"GET / HTTP/1.1\r\n\r\n"), (1, b"HTTP/1.1 200 OK\r\n\r\n"), ports=(7, 80))
    https = dialogue((0, TLS_HELLO), ports=(8, 443))
    sql = dialogue((0, startup_packet(user="u")), BEGIN, ports=(9, 5432))
    cancel = dialogue((0, struct.pack(">IIII", 16, 80877102, 1, 2)), ports=(10, 5432))
    mixed = [s for pair in zip(BASIC, other, strict=False) for s in pair]
    events = whole(pcap.pcap(web + https + mixed + BASIC + other + sql + cancel))
    assert [event for event in events if event["conn"] == 1] == basic
    assert kinds(e for e in events if e["conn"] == 2) == kinds(whole(pcap.pcap(other)))


def test_a_port_can_be_used_again():
    first = dialogue(*LOGIN, *START, BEGIN)
    second = dialogue(*LOGIN, *START, BEGIN, first_seq=(5, 77777))
    assert [event["conn"] for event in whole(pcap.pcap(first + second))] == [1, 2]


def test_keepalives_and_acks_are_shown_on_request():
    assert {"keepalive", "ack"} < set(kinds(whole(pcap.pcap(BASIC), "--keepalives")))


def test_a_capture_that_starts_mid_stream_says_what_it_lacks(basic):
    cut = index_of(b"bob")
    rest = BASIC[cut].part(BASIC[cut].data.index(b"bob"), 2**16)
    result = decode(pcap.pcap(pcap.split([rest, *BASIC[cut + 1 :]], 7)))
    assert result.returncode == 0
    assert "starts mid-stream" in result.said
    assert "lacks the relation message for oid 16566" in result.said
    assert result.events[0]["oid"] == 16566
    assert result.events[0]["new"] == {"1": "3", "2": None, "3": None, "4": None}
    assert kinds(result.events) == kinds(basic[6:])


@pytest.mark.parametrize("name", ["test-decoding", "wal2json-format1", "decoderbufs"])
def test_other_plugins_are_recognised_mid_stream(name):
    segments = pcap.read(name)
    started = next(i for i, s in enumerate(segments) if s.data.startswith(b"W"))
    assert decode(pcap.pcap(segments[started + 1 :])).events == whole(pcap.pcap(segments))


def test_a_capture_may_start_after_the_login(basic):
    assert whole(pcap.pcap(BASIC[index_of(b"IDENTIFY_SYSTEM") :])) == basic


def test_the_servers_half_is_enough(basic):
    assert decode(pcap.pcap([s for s in BASIC if s.source == SERVER_PORT])).events == basic


def test_a_missing_packet_is_named_and_the_rest_is_read(basic):
    lost = index_of(b"bob")
    result = decode(pcap.pcap(BASIC[:lost] + BASIC[lost + 1 :]))
    assert result.returncode == 1
    assert f"{len(BASIC[lost].data)} bytes that the server sent" in result.said
    assert re.match(r"walfault: stdin: packet \d+, conn 1: ", result.said)
    assert result.events[:4] + result.events[-5:] == basic[:4] + basic[-5:]


def test_a_live_capture_is_printed_as_it_comes_even_after_a_loss():
    segments = dialogue(*LOGIN, *START, BEGIN, KEEPALIVE, (1, xlog(b"COMMIT 7")), *[(0, b"")] * 40)
    del segments[7]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["timeout", str(PATIENCE), WALFAULT, "decode", "-"], **pipes) as process:
        process.stdin.write(pcap.pcap(segments, gap_us=100_000))
        process.stdin.flush()
        assert kinds(json.loads(process.stdout.readline()) for _ in "12") == ["begin", "commit"]
    assert process.returncode == 1


def test_data_out_of_order_is_held_only_up_to_the_limit():
    rows = [(1, xlog(b"table s.t: INSERT: a[text]:'%s'" % (b"x" * 60000)))] * 600
    segments = dialogue(*LOGIN, *START, BEGIN, *rows)
    result = decode(pcap.pcap([*segments[:6], *segments[7:], segments[6]]))
    assert "missing from the capture" in result.said
    assert kinds(result.events) == ["insert"] * 600


def test_a_truncated_file_prints_what_was_whole(basic, tmp_path):
    data = (CAPTURES / "v1-basic.pcap").read_bytes()
    size = data.index(b"bob")
    (tmp_path / "cut.pcap").write_bytes(data[:size])
    result = walfault("decode", "cut.pcap", cwd=tmp_path)
    assert result.returncode == 1
    assert [json.loads(line) for line in result.stdout.splitlines()][:4] == basic[:4]
    place = f"cut.pcap: packet {index_of(b'bob') + 1}: the file is truncated at byte {size}"
    assert place in result.stderr


HALF = (1, BEGIN[1][:20])
FLAWED = {
    "packet 4, conn 1: the connection from 127.0.0.1:40000 to 127.0.0.1:6000 is encrypted": (
        pcap.pcap(dialogue((0, SSL_REQUEST), (1, b"S"), (0, TLS_HELLO)))
    ),
    "[::1]:6000 is encrypted with GSSAPI": pcap.pcap(
        dialogue((0, struct.pack(">II", 8, 80877104)), (1, b"G")), version=6
    ),
    "packet 3, conn 1: the connection": pcap.pcap(dialogue((0, TLS_HELLO + b"\npostgresql"))),
    ":5432 is encrypted": pcap.pcap(dialogue((1, b"\x17\3\3\0\1x"), ports=(1, 5432))[2:]),
    "packet 3: the connection is encrypted": pcap.pcap(dialogue((1, b"\x17\3\3\0\1x"))),
    "truncated after 20 bytes, where the capture ends": pcap.pcap(dialogue(*LOGIN, *START, HALF)),
    "closed by the server": pcap.pcap(dialogue(*LOGIN, *START, (*HALF, FIN))),
    "the snapshot length cut off": pcap.pcap(BASIC, snaplen=200),
    "truncated by the snapshot length": pcap.pcap(BASIC, snaplen=54),
    "malformed message (type 0x64, length 1)": pcap.pcap(dialogue(*LOGIN, (1, b"d\0\0\0\1"))),
    "cannot parse the message at 0/10": pcap.pcap(dialogue(*LOGIN, *START, BEGIN, (1, xlog(b"?")))),
    "not a pcap or pcapng capture": b"Some text that is long enough.",
    "truncated at byte 0": b"",
    "is compressed": gzip.compress(pcap.pcap(BASIC)),
    "its link type is 802.11": pcap.pcap([])[:20] + struct.pack("<I", 105),
    "packet 1: invalid packet capture length": pcap.pcap([]) + b"\xff" * 99,
}


@pytest.mark.parametrize("message", FLAWED)
def test_a_flawed_capture_names_the_place_and_the_cause(message):
    result = decode(FLAWED[message])
    assert result.returncode == 1
    assert message in result.said
    assert result.said.startswith("walfault: stdin")


ERROR = frame("E", b"SFATAL\0C57P01\0Mbye\x1b[2J\0\0")
REMARKED = {
    "closed by the client": dialogue(*LOGIN, *START, HALF, (0, b"", RST)),
    "error 57P01: bye\\x1b[2J": dialogue(*LOGIN, *START, (1, ERROR)),
    "no logical replication stream": dialogue((0, startup_packet(replication="true")), BEGIN),
    "mid-stream": dialogue(KEEPALIVE, (1, xlog(b"physical WAL", end=99)))[2:],
}


@pytest.mark.parametrize("message", REMARKED)
def test_some_things_are_only_remarked_on(message):
    result = decode(pcap.pcap(REMARKED[message]))
    assert (result.returncode, result.events) == (0, [])
    assert message in result.said


def test_a_refused_request_for_tls_and_a_chosen_plugin():
    capture = pcap.pcap(dialogue((0, SSL_REQUEST), (1, b"N"), *LOGIN, *START, BEGIN))
    assert kinds(whole(capture)) == ["begin"]
    assert whole(capture, "--plugin", "raw") == [
        {"type": "raw", "lsn": "0/10", "data": "BEGIN 7", "conn": 1}
    ]


def test_wrong_acknowledgement_numbers_lose_nothing(basic):
    assert whole(pcap.pcap([replace(s, ack=s.ack + 10**6) for s in BASIC])) == basic


def test_a_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        command = [WALFAULT, "decode", CAPTURES / "v1-basic.pcap"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 3
    assert result.stderr == "walfault: cannot write to stdout: No space left on device\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a DSN with --slot NAME, or a capture file"),
        (["none.pcap"], "cannot open none.pcap: No such file"),
        (["."], "cannot read .: Is a directory"),
        (["a", "b"], "one DSN or one file"),
        (["host=h password=secret"], "needs --slot NAME"),
        (["a.pcap", "--until", "now"], "needs --slot NAME"),
        (["a.pcap", "--format", "jsno"], 'did you mean "json"'),
        (["--slot", "s", "--ack", "always"], '--ack: unknown value "always"'),
        (["--slot", "s", "--until", "soon"], "--until: expected now, or a position"),
        (["--slot", "s", "--timeout", "5"], "--timeout: expected a duration"),
        (["--slot", "s", "-o", "=1"], "-o: expected KEY=VALUE"),
        (["--slot", "s", "postgresql://u:secret@[::1"], "no connection string or URI"),
    ],
)
def test_bad_usage(arguments, message):
    result = walfault("decode", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert "secret" not in result.stderr
