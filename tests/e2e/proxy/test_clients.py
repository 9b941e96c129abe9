"""PostgreSQL's own programs behind the proxy."""

import subprocess

from support.program import wait_until


def test_dropped_acks_make_the_server_time_pg_recvlogical_out(published, start_proxy):
    proxy = start_proxy("drop ack")
    server = published.server
    logged_before = len(server.log())
    dsn = published.dsn(proxy.port) + " options='-c wal_sender_timeout=1s'"
    command = [server.bin / "pg_recvlogical", "-d", dsn, "-S", "s", "--start", "--no-loop"]
    command += ["-f", "-", "-o", "proto_version=1", "-o", "publication_names=p"]
    with subprocess.Popen(command) as consumer:
        wait_until(lambda: consumer.poll() is not None, "pg_recvlogical to be cut off")
    assert "due to replication timeout" in server.log()[logged_before:]
    assert 'rule 1 "drop ack" hit ack' in proxy.stop()
