"""Faults in the proxy's own world. Each gets a clear message, and none passes for success."""

import os
import resource
import socket
import subprocess
from pathlib import Path

import pytest

from support.program import PATIENCE, WALFAULT, wait_until, walfault
from support.watch import watch
from support.wire import ServerError, startup_packet


def test_a_full_disk_ends_the_log_but_not_the_relay(published, start_proxy, stream):
    published.sql("insert into t values (1)")
    proxy = start_proxy(arguments=["--log", "/dev/full"])
    assert watch(stream(proxy.port), "commit") == "begin relation 1 commit"
    assert proxy.stop(status=3).count("cannot write /dev/full: No space left on device") == 1


@pytest.mark.parametrize("option", ["--log", "--capture"])
def test_the_reader_of_stdout_leaves(published, start_proxy, stream, option):
    published.sql("insert into t values (1)")
    proxy = start_proxy(arguments=[option, "-"], stdout=subprocess.PIPE)
    proxy.process.stdout.close()
    assert watch(stream(proxy.port), "commit") == "begin relation 1 commit"
    assert proxy.stop(status=3).count("Broken pipe") == 1


def test_a_stdout_that_was_closed_is_not_mistaken_for_a_socket(published, start_proxy, stream):
    published.sql("insert into t values (1)")
    proxy = start_proxy(arguments=["--log", "-"], preexec_fn=lambda: os.close(1))
    assert watch(stream(proxy.port), "commit") == "begin relation 1 commit"
    assert "Bad file descriptor" in proxy.stop(status=3)


def test_nobody_reads_stderr(db, server, connect):
    command = [WALFAULT, "proxy", "--listen=0", f"--upstream=127.0.0.1:{server.port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stderr.readline().split(",")[0].rpartition(":")[2])
            process.stderr.close()
            assert connect(port).log_in(db.name).query("select 1")
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == 0


def leave_descriptors(proxy, count):
    used = {int(path.name) for path in Path(f"/proc/{proxy.process.pid}/fd").iterdir()}
    limit = sorted(set(range(len(used) + count + 1)) - used)[count]
    _, hard = resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_NOFILE, (limit, hard))


def test_out_of_descriptors_a_client_waits_or_is_told(db, start_proxy, connect):
    proxy = start_proxy()
    first = connect(proxy.port).log_in(db.name)
    leave_descriptors(proxy, 0)
    waiting = connect(proxy.port)
    proxy.wait_for_note("cannot accept a connection, so it waits: Too many open files")
    assert first.query("select 1")

    leave_descriptors(proxy, 1)
    waiting.socket.sendall(startup_packet(user="postgres"))
    with pytest.raises(ServerError, match=r"08001 .* Too many open files"):
        waiting.receive()

    leave_descriptors(proxy, 100)
    assert connect(proxy.port).log_in(db.name).query("select 1")


@pytest.mark.parametrize("option", ["--listen", "--control"])
def test_a_port_that_is_taken_leaves_the_files_alone(tmp_path, option):
    for name in ["log", "pcap"]:
        (tmp_path / name).write_text("of the first proxy")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ports = {"--listen": 0, "--control": 0, option: port}
        arguments = [f"{name}={value}" for name, value in ports.items()]
        arguments += ["--upstream=127.0.0.1:1", "--log=log", "--capture=pcap"]
        result = walfault("proxy", *arguments, cwd=tmp_path)
    assert result.returncode == 3
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in result.stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {"of the first proxy"}


def test_a_length_that_is_only_claimed_takes_no_memory(start_proxy, connect):
    """The rule needs each message whole, and the client announces a gigabyte."""
    with socket.create_server(("127.0.0.1", 0)) as upstream:
        address = f"127.0.0.1:{upstream.getsockname()[1]}"
        proxy = start_proxy(
            "corrupt query", upstream=address, arguments=["--upstream-sslmode=disable"]
        )
        status = Path(f"/proc/{proxy.process.pid}/status")

        def size_kb():
            return int(status.read_text().split("VmSize:")[1].split()[0])

        before = size_kb()
        client = connect(proxy.port)
        client.socket.sendall(startup_packet(user="u") + b"Q\x3f\xff\xff\xff" + b"x" * 100)
        wait_until(lambda: "conn 1: from" in proxy.notes())
        assert size_kb() - before < 100_000
