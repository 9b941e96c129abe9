"""Measures how time and memory grow with the size of each kind of input."""

import json
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import measure
from measure import WALFAULT, Figure

ROUNDS = 5
PROXY = ["proxy", "--listen=0", "--upstream-sslmode=disable"]

# One run, which gives its seconds and its most resident MB.
Run = Callable[[], tuple[float, float]]


def frame(tag: bytes, body: bytes) -> bytes:
    return tag + struct.pack("!I", len(body) + 4) + body


REQUEST = frame(b"", b"\0\3\0\0user\0u\0replication\0database\0\0") + frame(
    b"Q", b"START_REPLICATION SLOT s LOGICAL 0/0 (proto_version '1', publication_names 'p')\0"
)


def stream(transactions: int, value_size: int = 100) -> bytes:
    """A server's side of the connection, with one row in each transaction."""

    def data(lsn: int, payload: bytes) -> bytes:
        return frame(b"d", struct.pack("!cQQQ", b"w", lsn, lsn, 0) + payload)

    row = struct.pack("!cIcHcI", b"I", 1, b"N", 1, b"t", value_size) + b"x" * value_size
    parts = [frame(b"W", bytes(3)), data(0, b"R\0\0\0\1s\0t\0d\0\1\0v\0" + b"\0\0\0\x19" * 2)]
    for xid in range(1, transactions + 1):
        lsn = xid * 100
        parts += [data(lsn, struct.pack("!cQQI", b"B", lsn + 50, 0, xid)), data(lsn, row)]
        parts += [data(lsn + 90, struct.pack("!cBQQQ", b"C", 0, lsn + 50, lsn + 90, 0))]
    return b"".join(parts)


def packets(ports: tuple[int, int], start: int, acknowledged: int, data: bytes) -> Iterator[bytes]:
    for at in range(0, len(data), 1448):
        tcp = struct.pack("!HHIIBBHI", *ports, start + at, acknowledged, 0x50, 0x10, 1, 0)
        tcp += data[at : at + 1448]
        ip = struct.pack("!BBHIBBH", 0x45, 0, 20 + len(tcp), 0, 64, 6, 0) + b"\x7f\0\0\1" * 2 + tcp
        yield struct.pack("<IIII", 0, 0, len(ip), len(ip)) + ip


def write_capture(path: Path, connections: int, answer: bytes) -> Path:
    with path.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101))
        for port in range(10000, 10000 + connections):
            file.writelines(packets((port, 5432), 1, 1, REQUEST))
            file.writelines(packets((5432, port), 1, 1 + len(REQUEST), answer))
    return path


def finish(*arguments: str | Path) -> tuple[float, float]:
    """GNU time stands in between, since a child of this process would count its memory."""
    started = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", str(WALFAULT), *map(str, arguments)]
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - started, int(result.stderr.split()[-1]) / 1024


def serve(
    arguments: list[str], use: Callable[[int], None] = lambda port: None
) -> tuple[float, float]:
    """From the start of a proxy until `use` is done with its port."""
    started = time.perf_counter()
    with measure.running([WALFAULT, *PROXY, *arguments], stderr=subprocess.PIPE) as process:
        assert process.stderr
        port = measure.find(r"listening on [\d.]+:(\d+)", process.stderr.readline())
        threading.Thread(target=process.stderr.read, daemon=True).start()
        use(int(port))
        return time.perf_counter() - started, measure.peak_resident_mb(process.pid)


def relay(answer: bytes, *arguments: str) -> tuple[float, float]:
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def send() -> None:
            with listener.accept()[0] as server:
                server.recv(len(REQUEST), socket.MSG_WAITALL)
                server.sendall(answer)

        def receive(port: int) -> None:
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(REQUEST)
                assert sum(map(len, iter(partial(client.recv, 1 << 18), b""))) == len(answer)

        threading.Thread(target=send, daemon=True).start()
        return serve([f"--upstream=127.0.0.1:{listener.getsockname()[1]}", *arguments], receive)


def rules(path: Path, count: int) -> Run:
    path.write_text("".join(f"drop insert table=t{number}\n" for number in range(count)))
    return partial(serve, ["--upstream=127.0.0.1:1", f"--rules={path}"])


def proxies(path: Path, count: int) -> Run:
    fields = {"listen": "127.0.0.1:0", "upstream": "127.0.0.1:1"}
    path.write_text(json.dumps([{"name": f"p{n}", **fields} for n in range(count - 1)]))
    return partial(serve, ["--upstream=127.0.0.1:1", f"--config={path}"])


def steps(path: Path, count: int) -> Run:
    path.write_text("about: x\nsteps:\n" + "  - {sql: select 1, returns: 1}\n" * count)
    return partial(finish, "run", "--check", path)


def witnessed(path: Path, count: int) -> Run:
    return partial(relay, stream(count), "--audit", f"--capture={path}")


def logged(path: Path, megabytes: int) -> Run:
    return partial(relay, stream(1, megabytes << 20), f"--log={path}")


def decoded(path: Path, count: int, *arguments: str) -> Run:
    return partial(finish, "decode", write_capture(path, 1, stream(count)), *arguments)


def decoded_connections(path: Path, count: int) -> Run:
    return partial(finish, "decode", write_capture(path, count, stream(1)))


def decoded_value(path: Path, megabytes: int) -> Run:
    return partial(finish, "decode", write_capture(path, 1, stream(1, megabytes << 20)))


JOBS: list[tuple[str, int, Callable[[Path, int], Run]]] = [
    ("`proxy --rules`, rules", 1000, rules),
    ("`proxy --config`, proxies", 100, proxies),
    ("`run --check`, steps", 1000, steps),
    ("`proxy`, transactions", 50_000, lambda path, count: partial(relay, stream(count))),
    ("`proxy --audit --capture`, transactions", 50_000, witnessed),
    ("`proxy --log`, MB in one value", 10, logged),
    ("`decode`, transactions", 50_000, decoded),
    ("`decode --audit`, transactions", 50_000, lambda path, n: decoded(path, n, "--audit")),
    ("`decode`, open connections", 1000, decoded_connections),
    ("`decode`, MB in one value", 10, decoded_value),
]


def compare(title: str, size: int, prepare: Callable[[Path, int], Run]) -> list[str]:
    peaks: dict[int, list[float]] = {size: [], size * 10: []}

    def timed(count: int, run: Run) -> float:
        seconds, peak = run()
        peaks[count].append(peak)
        return seconds

    with TemporaryDirectory() as folder:
        runs = {str(n): partial(timed, n, prepare(Path(folder, str(n)), n)) for n in peaks}
        usual, tenfold = measure.interleave(title, runs, ROUNDS).values()
    times = [f"{figure.median * 1000:.0f}" for figure in (usual, tenfold)]
    memory = [f"{Figure(values).median:.1f}" for values in peaks.values()]
    return [title, f"{size:,}", *times, tenfold.ratio_to(usual), *memory]


def main() -> None:
    print(f"Medians of {ROUNDS} interleaved runs, on {measure.describe_machine()}.\n")
    header = ["job, and what grows", "size", "ms", "ms at 10×", "ratio", "MB", "MB at 10×"]
    measure.print_table(header, [compare(*job) for job in JOBS])


if __name__ == "__main__":
    main()
