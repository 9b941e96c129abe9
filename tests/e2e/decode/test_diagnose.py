"""`decode --diagnose`, `--html` and `--times`, on tcpdump's captures of real incidents."""

import json
import re
import signal
import struct
import subprocess
from datetime import datetime

import pytest

from support import pcap
from support.decode import Decode
from support.manual import block_to_run
from support.program import ROOT, wait_until, walfault
from support.runs import code_blocks
from support.wire import frame, startup_packet

INCIDENTS = pcap.CAPTURES / "incidents"
SENDER = "terminating walsender process due to replication timeout"
RECEIVER = "terminating logical replication worker due to timeout"


def capture(name):
    return INCIDENTS / f"{name}.pcap"


def diagnose(path, *arguments, status=1):
    result = walfault("decode", path, "--diagnose", *arguments)
    assert result.returncode == status, result.stdout + result.stderr
    result.lines = [json.loads(line) for line in result.stdout.splitlines()]
    return result


def records_of(name):
    """The file's header, and each packet with its own."""
    rest, records, at = capture(name).read_bytes(), [], 24
    while at < len(rest):
        end = at + 16 + struct.unpack_from("<I", rest, at + 8)[0]
        records.append(rest[at:end])
        at = end
    return rest[:24], records


def time_of(record):
    seconds, microseconds = struct.unpack_from("<II", record)
    return seconds + microseconds / 1e6


def logged_at(name, text):
    lines = (INCIDENTS / f"{name}.log").read_text().splitlines()
    first = next(line for line in lines if text in line)
    return datetime.fromisoformat(first[:23] + "Z").timestamp()


@pytest.fixture
def excerpt(tmp_path):
    """excerpt(name, start, end) is the part of a capture between two times."""

    def write(name, start=0, end=float("inf")):
        header, records = records_of(name)
        kept = [record for record in records if start <= time_of(record) < end]
        (tmp_path / "excerpt.pcap").write_bytes(header + b"".join(kept))
        return tmp_path / "excerpt.pcap"

    return write


@pytest.mark.parametrize(
    ("name", "cause", "in_log", "in_evidence"),
    [
        ("locked-large", "client-not-reading", SENDER, SENDER),
        ("tls-locked-large", "client-not-reading", SENDER, SENDER),
        ("locked-small", "client-not-replying", SENDER, SENDER),
        ("tls-locked-small", "client-not-replying", SENDER, SENDER),
        ("slow-reader", "client-not-replying", SENDER, SENDER),
        ("table-rewrite", "server-busy", RECEIVER, RECEIVER),
        ("old-wal", "server-busy", RECEIVER, RECEIVER),
        ("tls-stopped-walsender", "server-busy", RECEIVER, RECEIVER),
        ("unsent-packets", "network-silent", SENDER, SENDER),
        ("second-reader", "slot-in-use", "is active for PID", "refused to start"),
        ("missing-publication", "poison-message", "ERROR", "4 streams in a row"),
        ("shutdown-stale-acks", "shutdown-blocked", "shutdown request", "shutdown request"),
        ("shutdown-locked", "shutdown-blocked", "shutdown request", "shutdown request"),
    ],
)
def test_the_evidence_lines_up_with_the_servers_log(name, cause, in_log, in_evidence):
    setting = ["--sender-timeout=2s"] if in_log == SENDER else []
    (diagnosis,) = diagnose(capture(name), *setting).lines
    assert (diagnosis["type"], diagnosis["cause"]) == ("diagnosis", cause)
    assert diagnosis["encrypted"] == name.startswith("tls-")
    assert diagnosis.get("slot") == (None if diagnosis["encrypted"] else "s")
    times = [clue["at"] for clue in diagnosis["evidence"]]
    assert times == sorted(times)
    clue = next(clue for clue in diagnosis["evidence"] if in_evidence in clue["text"])
    assert abs(datetime.fromisoformat(clue["at"]).timestamp() - logged_at(name, in_log)) < 0.1


@pytest.mark.parametrize(
    "name",
    [
        "locked-large",
        "locked-small",
        "stopped-walsender",
        "lost-packets",
        "stale-acks",
        "second-reader",
        "duplicate-key",
        "shutdown-no-acks",
    ],
)
def test_each_cause_names_a_scenario_that_asserts_it_and_is_in_the_runbook(name):
    (diagnosis,) = diagnose(capture(name)).lines
    (scenario,) = (ROOT / "scenarios").glob(f"*/{diagnosis['scenario']}.yaml")
    assert f"- diagnosis: {diagnosis['cause']}" in scenario.read_text()
    runbook = (ROOT / "docs/timeouts.md").read_text()
    section = runbook.split(f"### {diagnosis['cause']}\n")[1].split("\n#")[0]
    assert f"--filter {diagnosis['scenario']}`" in section
    assert diagnosis.keys() == json.loads(code_blocks("timeouts.md", "json")[0]).keys()


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("table-rewrite", "This is a loop: by now 2 streams .* had been refused"),
        ("old-wal", "MB behind the client's position .* decoding old WAL .* This is a loop"),
        ("dropped-connection", "No packet came from either side .* to a new connection"),
        # The server's FIN comes first there, in answer to a Terminate.
        ("duplicate-key", "insert on public.t .* The client closed the connection"),
    ],
)
def test_the_evidence_says_what_happened(name, says):
    (diagnosis,) = diagnose(capture(name)).lines
    assert re.search(says, " ".join(clue["text"] for clue in diagnosis["evidence"]))


@pytest.mark.parametrize(
    "path", [capture("healthy"), *sorted(pcap.CAPTURES.glob("*.pcap"))], ids=lambda path: path.stem
)
def test_a_healthy_capture_gets_none(path):
    result = diagnose(path, status=0)
    assert result.lines == []
    assert "diagnosis: 0 slots in trouble" in result.stderr


@pytest.mark.parametrize(
    ("name", "status", "says"),
    [
        ("tls-healthy", 0, "poison-message and shutdown-blocked cannot be told"),
        ("tls-duplicate-key", 3, "may be poison-message, which TLS hides"),
        ("tls-second-reader", 3, "may be slot-in-use, which TLS hides"),
        ("tls-dropped-connection", 3, "whether this is network-silent"),
    ],
)
def test_what_tls_hides_is_said(name, status, says):
    result = diagnose(capture(name), "--sender-timeout=2s", status=status)
    assert result.lines == []
    assert says in result.stderr


def test_a_capture_that_ends_too_soon_says_so(excerpt):
    path = excerpt("locked-large", end=logged_at("locked-large", SENDER) - 0.2)
    result = diagnose(path, "--sender-timeout=2s", status=3)
    assert result.lines == []
    assert "too short to tell whether this is client-not-reading" in result.stderr


def test_a_capture_that_starts_too_late_says_what_it_shows(excerpt):
    timeout = logged_at("locked-large", SENDER)
    result = diagnose(excerpt("locked-large", timeout - 1.8, timeout + 0.9), status=3)
    assert re.search(r"kept its window closed .* this is client-not-reading", result.stderr)


@pytest.mark.parametrize(
    ("name", "before", "cause", "slot"),
    [
        ("locked-small", 1.5, "client-not-replying", "s"),
        ("locked-large", 1.5, "client-not-reading", "s"),
        ("tls-locked-large", 1.5, "client-not-reading", None),
        ("lost-packets", 2.5, "network-silent", "s"),
        ("tls-lost-packets", 3.1, "network-silent", None),
    ],
)
def test_from_mid_stream_the_slot_is_named_by_its_next_stream(excerpt, name, before, cause, slot):
    (diagnosis,) = diagnose(excerpt(name, logged_at(name, SENDER) - before)).lines
    assert (diagnosis["cause"], diagnosis.get("slot")) == (cause, slot)


def test_from_mid_stream_refusals_follow_from_the_stream_before_them(excerpt):
    start = logged_at("stopped-walsender", RECEIVER) - 2.1
    (diagnosis,) = diagnose(excerpt("stopped-walsender", start)).lines
    assert (diagnosis["cause"], diagnosis["slot"]) == ("server-busy", "s")


def test_a_close_whose_cause_came_before_the_capture_leaves_no_verdict(excerpt):
    path = excerpt("slow-reader", time_of(records_of("slow-reader")[1][-1]) - 0.4)
    result = diagnose(path, "--sender-timeout=2s", status=3)
    assert "the server closed the connection, and nothing on the wire shows why" in result.stderr


def test_a_suspicious_close_is_not_forgotten_when_the_client_comes_back():
    result = diagnose(capture("locked-large"), "--sender-timeout=60s", status=3)
    assert "the server closed the connection, and nothing on the wire shows why" in result.stderr


def test_a_stuck_connection_to_the_same_server_is_pointed_out(excerpt):
    path = excerpt("tls-lost-packets", logged_at("tls-lost-packets", SENDER) - 1.5)
    stderr = diagnose(path, status=3).stderr
    assert "If that is replication, this is network-silent" in stderr
    assert "sslmode" not in stderr


def test_each_slot_of_a_mixed_capture_gets_its_own(tmp_path):
    names = ["healthy", "tls-locked-large", "duplicate-key", "lost-packets", "second-reader"]
    header, records = records_of(names[0])[0], []
    for _, own in map(records_of, names):
        shift = int(time_of(own[0])) - 1000
        records += [struct.pack("<I", int(time_of(each)) - shift) + each[4:] for each in own]
    (tmp_path / "mixed.pcap").write_bytes(header + b"".join(sorted(records, key=time_of)))
    causes = sorted(line["cause"] for line in diagnose(tmp_path / "mixed.pcap").lines)
    assert causes == ["client-not-reading", "network-silent", "poison-message", "slot-in-use"]


def test_a_file_that_is_cut_off_gives_what_could_be_read(tmp_path):
    (tmp_path / "cut.pcap").write_bytes(capture("locked-small").read_bytes()[:-10])
    result = diagnose(tmp_path / "cut.pcap", "--html", tmp_path / "page.html")
    assert [line["cause"] for line in result.lines] == ["client-not-replying"]
    assert "the file is truncated at byte" in result.stderr
    assert "the file is truncated at byte" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("contents", "status", "message"),
    [
        (b"no capture at all, but long enough for one", 1, "not a pcap or pcapng capture"),
        (pcap.pcap([]), 3, "no logical replication stream is in it"),
        (pcap.pcap(pcap.dialogue((0, b"GET / HTTP/1.1\r\n\r\n"))), 3, "no logical replication"),
    ],
    ids=["text", "empty", "http"],
)
def test_a_foreign_file_is_explained(contents, status, message, tmp_path):
    (tmp_path / "file").write_bytes(contents)
    result = diagnose(tmp_path / "file", status=status)
    assert result.lines == []
    assert message in result.stderr


def test_a_signal_ends_a_piped_capture_with_its_diagnosis(tmp_path):
    piped = Decode(tmp_path / "piped", ["-", "--diagnose", "--audit"])
    try:
        piped.process.stdin.write(capture("locked-small").read_bytes())
        piped.process.stdin.flush()
        wait_until(lambda: "timeout" in [line["kind"] for line in piped.events()])
        piped.process.send_signal(signal.SIGTERM)
        assert piped.wait() == 1
        assert piped.events()[-1]["type"] == "diagnosis"
    finally:
        piped.close()


@pytest.mark.parametrize(
    ("name", "cause", "silent_side"),
    [
        ("locked-large", "client-not-reading", "client"),
        ("locked-small", "client-not-replying", "client"),
        ("table-rewrite", "server-busy", "server"),
    ],
)
def test_the_audit_gives_a_timeout_its_cause(name, cause, silent_side):
    result = walfault("decode", capture(name), "--audit", "--sender-timeout=2s")
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    assert {each["cause"] for each in findings if each["kind"] == "timeout"} == {cause}
    assert all(f"from the {silent_side}" in each["text"] for each in findings)


def test_other_traffic_moves_the_clock_of_the_audit(tmp_path):
    header, records = records_of("locked-small")
    timeout = logged_at("locked-small", SENDER)
    kept = [record for record in records if time_of(record) < timeout - 0.9]
    other = struct.pack("<IIII", int(timeout) + 2, 0, 14, 14) + bytes(14)
    for packets, kinds in [(kept, []), ([*kept, other], ["timeout"])]:
        (tmp_path / "cut.pcap").write_bytes(header + b"".join(packets))
        result = walfault("decode", tmp_path / "cut.pcap", "--audit", "--sender-timeout=2s")
        assert [json.loads(line)["kind"] for line in result.stdout.splitlines()] == kinds


def test_times_are_those_of_the_packets():
    path = pcap.CAPTURES / "v1-basic.pcap"
    plain, timed = (walfault("decode", path, *flags).stdout for flags in ([], ["--times"]))
    events = [json.loads(line) for line in timed.splitlines()]
    times = [event.pop("at") for event in events]
    assert events == [json.loads(line) for line in plain.splitlines()]
    command = ["tcpdump", "-ttnr", "-"]
    listing = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    packets = {line.split()[0].decode() for line in listing.stdout.splitlines()}
    assert {f"{datetime.fromisoformat(time).timestamp():.6f}" for time in times} <= packets
    assert walfault("decode", path, "--times", "--format=text").stdout.startswith(times[0])


@pytest.mark.parametrize(
    ("name", "drawn"),
    [
        ("locked-large", {"full", "closes"}),
        ("table-rewrite", {"owes", "closes", "refused"}),
        ("lost-packets", {"owes", "lost", "closes"}),
    ],
)
def test_the_page_draws_who_was_silent_and_the_positions(name, drawn, tmp_path):
    result = walfault("decode", capture(name), "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert f"<h2>{json.loads(result.stdout)['cause']} on slot &quot;s&quot;</h2>" in page
    assert set(re.findall(r'<rect class="(\w+)"', page)) >= drawn | {"sent", "acknowledged"}
    assert re.findall(r'<path class="(\w+)" d="M[\d. ]+H', page) == ["sent", "acknowledged"]


def test_the_page_draws_a_window_that_was_closed_before_the_first_message(excerpt, tmp_path):
    path = excerpt("locked-large", logged_at("locked-large", SENDER) - 1.5)
    diagnose(path, "--html", tmp_path / "page.html")
    width = re.search(r'<rect class="full"[^>]* width="(\d+)', (tmp_path / "page.html").read_text())
    assert int(width[1]) > 900


def test_names_and_errors_stay_text(tmp_path):
    nasty = "<script>\x1b[2J"
    query = f'START_REPLICATION SLOT "{nasty}" LOGICAL 0/0\0'.encode()
    refusal = frame("E", f"C55006\0M{nasty}".encode() + b"\xff\0\0")
    opening = startup_packet(user="u", replication="database") + frame("Q", query)
    path = tmp_path / "<i>.pcap"
    path.write_bytes(pcap.pcap(pcap.dialogue((0, opening), (1, refusal))))
    assert diagnose(path, "--html", tmp_path / "page.html").lines[0]["slot"] == nasty
    assert not re.search("<script|<i>|\x1b", (tmp_path / "page.html").read_text())
    assert "\x1b" not in walfault("decode", path, "--diagnose", "--format=text").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--slot s --diagnose", 2, "use walfault proxy --diagnose"),
        ("--slot s --times", 2, "a slot has none"),
        ("--html incident.pcap", 2, "would overwrite incident.pcap"),
        ("incident --html ./incident", 2, "would overwrite ./incident"),
        ("incident --html absent/page.html", 3, "cannot write absent/page.html"),
    ],
)
def test_a_wrong_use_is_explained(arguments, status, message, tmp_path):
    (tmp_path / "incident").write_text("kept")
    result = walfault("decode", *arguments.split(), cwd=tmp_path)
    assert result.returncode == status
    assert message in result.stderr
    assert (tmp_path / "incident").read_text() == "kept"


@pytest.mark.manual
def test_the_transcript_of_the_runbook():
    command, *shown = block_to_run("docs/timeouts.md", "console").splitlines()
    result = walfault(*command.split()[2:], "--format=text", cwd=ROOT)
    assert (result.stdout + result.stderr).splitlines() == shown
