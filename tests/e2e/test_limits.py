"""Input past each limit of docs/limits.md is refused by name, in little memory and time."""

import json
import re
import resource
import struct

import pytest

from support.program import ROOT, WALFAULT, walfault

MEMORY_CAP_MB = 400
CPU_CAP_SECONDS = 10
PROXY = "proxy --listen 0 --upstream 127.0.0.1:1"
STEPS = "about: x\nsteps:\n  - sql: select 1\n"
TRIAL = "steps:\n  - trial:\n      consumer: [x]\n      faults:\n"


def capped(arguments, folder):
    """The sanitizer reserves terabytes of addresses, so there it has to watch the memory itself."""
    is_sanitized = b"__asan_init" in WALFAULT.read_bytes()

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))
        if not is_sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_MB << 20, MEMORY_CAP_MB << 20))

    watch = {"ASAN_OPTIONS": f"hard_rss_limit_mb={MEMORY_CAP_MB}:quarantine_size_mb=16"}
    return walfault(*arguments.split(), cwd=folder, env=watch, preexec_fn=set_caps)


def alias_bomb():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)]
    return "a0: &a0 x\n" + "".join(levels)


def proxies(count, **fields):
    same = {"listen": "127.0.0.1:0", "upstream": "127.0.0.1:1", "enabled": False}
    return json.dumps([{"name": f"p{n}", **same, **fields} for n in range(count)])


def toxics(count):
    return [{"name": f"t{n}", "type": "latency"} for n in range(count)]


# The command, what is in the file f, and the words that name the limit.
REFUSALS = {
    "endless rules": (f"{PROXY} --rules /dev/zero", str, "limit of 16 MB"),
    "endless config": ("proxy --config /dev/zero", str, "limit of 16 MB"),
    "large scenario": ("run f --check", lambda: "#" * (17 << 20), "limit of 16 MB"),
    "long rule": (f"{PROXY} --rules f", lambda: "drop ack " + "a " * 4_000_000, "limit of 64 kB"),
    "many rules": (f"{PROXY} --rules f", lambda: "drop ack\n" * 1_000_000, "limit of 10000"),
    "copies": (f"{PROXY} --rules f", lambda: "duplicate row copies=1001", "from 1 to 1000"),
    "nesting": ("run f --check", lambda: "steps: " + "[" * 4_000_000, "limit of 32"),
    "aliases": ("run f --check", alias_bomb, "limit of 1000000 values"),
    "values": ("run f --check", lambda: "- a\n" * 4_000_000, "limit of 1000000 values"),
    "matrix": (
        "run f --check",
        lambda: STEPS + "matrix:\n" + "".join(f"  m{n}: [a, b]\n" for n in range(70)),
        "limit of 1000 combinations",
    ),
    "servers": (
        "run f --check",
        lambda: STEPS + "servers:\n" + "".join(f"  s{n}: {{}}\n" for n in range(1000)),
        "limit of 8 servers",
    ),
    "steps": ("run f --check", lambda: STEPS + "  - sql: x\n" * 20_000, "limit of 10000"),
    "long expectation": (
        "run f --check",
        lambda: STEPS + "  - expect: insert " + "a " * 4_000_000,
        "limit of 64 kB",
    ),
    "runs": (
        "run f --repeat 10000",
        lambda: STEPS + "matrix:\n" + "".join(f"  m{n}: [a, b]\n" for n in range(9)),
        "limit of 1000000 runs",
    ),
    "json nesting": ("proxy --config f", lambda: "[" * 4_000_000, "more than 32"),
    "proxies": ("proxy --config f", lambda: proxies(10_000), "limit of 1000"),
    "toxics": ("proxy --config f", lambda: proxies(1, toxics=toxics(10_000)), "limit of 100"),
    "name": ("proxy --config f", lambda: proxies(1, name="n" * 4_000_000), "limit of 255 bytes"),
    "counter": (f"{PROXY} --rules f", lambda: "drop ack nth=2147483648", "to 2147483647"),
    "matrix names": (
        "run f --check",
        lambda: STEPS + "matrix:\n" + "".join(f"  m{n}: [a]\n" for n in range(10_000)),
        "limit of 100 names",
    ),
    "repeats": ("run f --repeat 10001", lambda: STEPS, "to 10000"),
    "shards": ("run f --shard 1/10001", lambda: STEPS, "up to 10000"),
    "workers": ("run f -j 257", lambda: STEPS, "to 256"),
    "rebuild": (
        "run f --check",
        lambda: "steps: [{rebuild: pgoutput, transactions: 10001}]",
        "to 10000",
    ),
    "faults": (
        "run f --check",
        lambda: TRIAL + "        - kill at start in rows\n" * 100_000,
        "^walfault: f:5: a trial may have at most 16",
    ),
    "consumers": ("verify -j 257 -- true", str, "to 256"),
    "large rows": ("verify --large-rows 1000001 -- true", str, "to 1000000"),
    "patience": ("verify --patience 25h -- true", str, "to 24h"),
    "endless settings": ("verify --config /dev/zero", str, "limit of 16 MB"),
    "aliases in settings": ("verify --config f", alias_bomb, "limit of 1000000 values"),
    "endless workload": ("verify --workload /dev/zero -- true", str, "limit of 16 MB"),
    "endless schema": (
        "verify --schema /dev/zero --workload f -- true",
        lambda: "insert into t values ('{token}');",
        "limit of 16 MB",
    ),
    "endless template": ("verify --template /dev/zero -- true", str, "limit of 16 MB"),
    "endless reply": ("verify --sink http --sink-reply /dev/zero -- true", str, "limit of 16 MB"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_input_past_a_limit_is_refused(name, tmp_path):
    arguments, make_text, words = REFUSALS[name]
    (tmp_path / "f").write_text(make_text())
    result = capped(arguments, tmp_path)
    assert result.returncode == 2, result.stderr[:2000]
    assert re.search(rf"{words}\b", result.stderr)
    assert len(result.stderr) < 2000
    number = re.findall(r"\d+", words)[-1]
    assert f"| {int(number):,}" in (ROOT / "docs/limits.md").read_text()


def test_a_packet_that_claims_gigabytes(tmp_path):
    header = (ROOT / "tests/captures/v1-basic.pcap").read_bytes()[:24]
    (tmp_path / "f").write_bytes(header + struct.pack("<IIII", 0, 0, 2**31, 2**31) + bytes(100))
    result = capped("decode f", tmp_path)
    assert result.returncode == 1
    assert "packet 1: invalid packet capture length 2147483648" in result.stderr
