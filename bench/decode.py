"""Measures walfault decode against the server that the PG* variables name, which it fills."""

import os
import struct
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
from measure import WALFAULT

ROWS = 500_000
ROUNDS = 3
ETHERNET_PAYLOAD = 1448
BASELINE = "pg_recvlogical, wal2json format 2"
PEEK = (
    "pg_logical_slot_peek_binary_changes"
    "('{slot}', '{end}', null, 'proto_version', '1', 'publication_names', 'orders')"
)
FILL = """
    do $$ begin for part in 0..{rows} / {size} - 1 loop
        insert into orders select id, 'customer ' || id % 9973, id % 100000 / 100.0, id % 3 = 0,
            timestamptz '2026-01-01' + id * interval '1.5 s', md5(id::text)
        from generate_series(part * {size} + 1, (part + 1) * {size}) as id;
        commit;
    end loop; end $$"""


def sql(*statements: str) -> str:
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", *(f"--command={s}" for s in statements)]
    return subprocess.check_output(command, text=True).strip()


@dataclass(frozen=True)
class Backlog:
    """The same changes wait in a slot of each plugin."""

    rows: int
    size: int
    end: str

    def slot(self, plugin: str) -> str:
        return f"{plugin}_{self.rows}_{self.size}"


@cache
def backlog(rows: int, size: int) -> Backlog:
    print(f"writing {rows:,} rows, {size:,} to a transaction", file=sys.stderr)
    sql("truncate orders")
    for plugin in ("pgoutput", "wal2json"):
        slot = Backlog(rows, size, "").slot(plugin)
        sql(f"select pg_create_logical_replication_slot('{slot}', '{plugin}')")
    sql(FILL.format(rows=rows, size=size))
    return Backlog(rows, size, sql("select pg_current_wal_flush_lsn()"))


def decode_command(waiting: Backlog, plugin: str, slot: str) -> list[str]:
    options = ["--publication=orders"] if plugin == "pgoutput" else []
    return [str(WALFAULT), "decode", f"--slot={slot}", f"--until={waiting.end}", *options]


def run_into(output: Path, command: Sequence[str], rows: int) -> float:
    """Returns the seconds that a command takes, which has to print every row."""
    output.unlink(missing_ok=True)
    with output.open("wb") as file:
        started = time.perf_counter()
        subprocess.run(command, stdout=file, check=True)
        seconds = time.perf_counter() - started
    if (found := output.read_bytes().count(b'"customer ')) != rows:
        sys.exit(f"{command} printed {found} rows, not {rows}")
    return seconds


def drain(folder: Path, waiting: Backlog, plugin: str, command: Sequence[str]) -> float:
    """Each run acknowledges as it goes, on a copy of the slot."""
    sql(f"select pg_copy_logical_replication_slot('{waiting.slot(plugin)}', 'copy')")
    seconds = run_into(folder / "out", command, waiting.rows)
    while sql("select active from pg_replication_slots where slot_name = 'copy'") == "t":
        pass
    sql("select pg_drop_replication_slot('copy')")
    return seconds


def measure_backlog(folder: Path) -> None:
    columns = []
    for size in (1000, ROWS):
        waiting = backlog(ROWS, size)
        receive = ["pg_recvlogical", "-d", "postgres", "--slot=copy", "--start", "--file=-"]
        receive += [f"--endpos={waiting.end}", "--fsync-interval=0", "--no-loop"]
        ours = [*decode_command(waiting, "pgoutput", "copy"), "--ack=auto"]
        contenders = {
            "walfault decode, pgoutput": ("pgoutput", ours),
            BASELINE: ("wal2json", [*receive, "--option=format-version=2"]),
            "pg_recvlogical, wal2json format 1 (a line a transaction)": ("wal2json", receive),
        }
        runs = {name: partial(drain, folder, waiting, *how) for name, how in contenders.items()}
        columns.append(measure.interleave(f"transactions of {size:,} rows", runs, ROUNDS))
    header = [
        f"{ROWS:,} rows into JSON",
        "1,000 a transaction, s",
        "speed",
        "all in one, s",
        "speed",
    ]
    rows = []
    for name in columns[0]:
        cells = [
            (runs[name].format(".2f"), runs[BASELINE].ratio_to(runs[name])) for runs in columns
        ]
        rows.append([name, *cells[0], *cells[1]])
    measure.print_table(header, rows)


def frame(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack(">I", len(body) + 4) + body


@cache
def messages_of(waiting: Backlog) -> list[bytes]:
    changes = PEEK.format(slot=waiting.slot("pgoutput"), end=waiting.end)
    lines = sql(f"select lsn - '0/0', encode(data, 'hex') from {changes}").splitlines()
    return [
        frame(b"d", b"w" + struct.pack(">QQQ", int(lsn), int(lsn), 0) + bytes.fromhex(data))
        for lsn, data in (line.split("|") for line in lines)
    ]


def packets(turns: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
    """An Ethernet capture of one connection. Side 0 is the client. Packets are 20 µs apart."""
    yield struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)
    ports, sent = (40000, 5432), [1, 1]
    for number, (side, data) in enumerate(turns):
        ip = struct.pack(">HHIBBHII", 0x4500, 40 + len(data), 0, 64, 6, 0, 0x7F000001, 0x7F000001)
        ends = (ports[side], ports[1 - side], sent[side], sent[1 - side])
        packet = bytes(12) + b"\x08\0" + ip + struct.pack(">HHIIHHI", *ends, 0x5010, 512, 0) + data
        sent[side] += len(data)
        yield struct.pack("<IIII", *divmod(20 * number, 10**6), len(packet), len(packet)) + packet


def fill_packets(messages: Sequence[bytes]) -> list[bytes]:
    stream = b"".join(messages)
    return [stream[at : at + ETHERNET_PAYLOAD] for at in range(0, len(stream), ETHERNET_PAYLOAD)]


def write_capture(path: Path, segments: Sequence[bytes]) -> list[str]:
    return write_dialogue(path, ((1, segment) for segment in segments))


def write_dialogue(path: Path, turns: Iterable[tuple[int, bytes]]) -> list[str]:
    """Returns the command that decodes it."""
    start = (
        b"START_REPLICATION SLOT s LOGICAL 0/0 (proto_version '1', publication_names 'orders')\0"
    )
    opening = [
        (0, frame(b"", b"\0\3\0\0user\0u\0replication\0database\0\0") + frame(b"Q", start)),
        (1, frame(b"W", bytes(3))),
    ]
    with path.open("wb") as file:
        file.writelines(packets(chain(opening, turns)))
    return [str(WALFAULT), "decode", str(path)]


def measure_capture(folder: Path) -> None:
    messages = messages_of(backlog(ROWS, 1000))
    shapes = {
        "a packet for each message": messages,
        "full Ethernet packets": fill_packets(messages),
    }

    def rate(command: Sequence[str]) -> float:
        return len(messages) / run_into(folder / "out", command, ROWS)

    runs = {
        name: partial(rate, write_capture(folder / f"{number}.pcap", segments))
        for number, (name, segments) in enumerate(shapes.items())
    }
    measure.print_table(
        [f"A capture of {len(messages):,} messages into JSON", "million messages/s"],
        [
            [name, f.format(".2f", 1e6)]
            for name, f in measure.interleave("captures", runs, ROUNDS).items()
        ],
    )


def peak_mb(folder: Path, command: Sequence[str], rows: int) -> str:
    timed = ["/usr/bin/time", "--format=%M", f"--output={folder / 'peak'}", *command]
    run_into(folder / "out", timed, rows)
    return f"{int((folder / 'peak').read_text()) / 1024:.1f}"


def measure_memory(folder: Path) -> None:
    backlogs = [backlog(ROWS // 10, 1000), backlog(ROWS, 1000), backlog(ROWS, ROWS)]
    rows = [
        [f"live, {plugin}"]
        + [peak_mb(folder, decode_command(b, plugin, b.slot(plugin)), b.rows) for b in backlogs]
        for plugin in ("pgoutput", "wal2json")
    ]
    path = folder / "memory.pcap"
    captured = [peak_mb(folder, write_capture(path, messages_of(b)), b.rows) for b in backlogs]
    header = ["Peak memory, MB", f"{ROWS // 10:,} rows", f"{ROWS:,} rows", "in one transaction"]
    measure.print_table(header, [*rows, ["capture", *captured]])


def moved(message: bytes, distance: int) -> bytes:
    """The same message further on in the WAL. A begin and a commit have positions of their own."""
    result = bytearray(message)
    for at in (6, 14, *{b"B": (31,), b"C": (32, 40)}.get(message[30:31], ())):
        struct.pack_into(">Q", result, at, struct.unpack_from(">Q", message, at)[0] + distance)
    return bytes(result)


def healthy_stream(size: int, is_packed: bool) -> Iterator[tuple[int, bytes]]:
    """Repeats a backlog until `size` bytes are captured. The client acknowledges each commit."""
    messages = messages_of(backlog(ROWS // 10, 1000))
    transaction = []
    for distance in range(0, 2**62, 2**32):
        for message in messages:
            transaction.append(moved(message, distance))
            if message[30:31] != b"C":
                continue
            segments = fill_packets(transaction) if is_packed else transaction
            yield from ((1, segment) for segment in segments)
            yield 0, frame(b"d", b"r" + transaction[-1][40:48] * 3 + bytes(9))
            size -= sum(70 + len(segment) for segment in segments)
            if size <= 0:
                return
            transaction = []


def judge(folder: Path, command: Sequence[str], peaks: list[float]) -> float:
    """Returns the processor time for finding the one stream healthy, and notes the memory."""
    timed = ["/usr/bin/time", "--format=%U %S %M", f"--output={folder / 'cost'}", *command]
    notes = subprocess.run(timed, stderr=subprocess.PIPE, text=True, check=True).stderr
    measure.find(r"(: 0 .* in 1 stream)", notes)
    user, system, peak_kb = map(float, (folder / "cost").read_text().split())
    peaks.append(peak_kb / 1024)
    return user + system


def measure_diagnosis(folder: Path) -> None:
    modes = {"--audit": "--audit", "--diagnose": "--diagnose", "--html": f"--html={folder}/page"}
    rows = []
    for shape, is_packed in (("a packet for each message", False), ("full packets", True)):
        for size_mb in (100, 1000):
            path = folder / "long.pcap"
            command = write_dialogue(path, healthy_stream(size_mb * 10**6, is_packed))
            peaks: dict[str, list[float]] = {mode: [] for mode in modes}
            runs = {
                mode: partial(judge, folder, [*command, option], peaks[mode])
                for mode, option in modes.items()
            }
            times = measure.interleave(f"{size_mb} MB, {shape}", runs, ROUNDS)
            cells = [(times[mode].format(".2f"), f"{max(peaks[mode]):.1f}") for mode in modes]
            rows.append([f"{size_mb:,} MB, {shape}", *chain(*cells)])
            path.unlink()
    header = [cell for mode in modes for cell in (f"`{mode}`, s", "MB")]
    measure.print_table(["A capture of", *header], rows)


def main() -> None:
    parts = {
        "backlog": measure_backlog,
        "capture": measure_capture,
        "memory": measure_memory,
        "diagnose": measure_diagnosis,
    }
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"Usage: bench/decode [{'|'.join(parts)}]...")
    if sql("select count(*) from pg_settings where name = 'output_plugin_libraries'") == "1":
        os.environ["PGOPTIONS"] = "-c output_plugin_libraries=pgoutput,wal2json"
    sql(
        "create table orders (id bigint primary key, customer text, total numeric(10, 2),"
        " paid boolean, placed timestamptz, note text)",
        "create publication orders for table orders",
    )
    print(f"{measure.describe_machine()}, PostgreSQL {sql('show server_version').split()[0]}.")
    print(f"Medians of {ROUNDS} interleaved runs, with the lowest and the highest.\n")
    with TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))


main()
