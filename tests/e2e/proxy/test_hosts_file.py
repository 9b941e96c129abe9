"""The upstream's name is looked up for each connection."""

import subprocess

import psycopg2
import pytest

UNSHARE = ["unshare", "--mount", "--map-root-user"]


def test_a_change_of_the_hosts_file_takes_effect(db, start_proxy, tmp_path):
    if subprocess.run([*UNSHARE, "true"], check=False).returncode != 0:
        pytest.skip("needs a mount namespace")
    hosts = tmp_path / "hosts"
    hosts.write_text("127.0.0.2 moving.test\n")
    wrapper = [*UNSHARE, "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts]
    proxy = start_proxy(upstream=f"moving.test:{db.server.port}", wrapper=wrapper)
    with pytest.raises(psycopg2.OperationalError, match="Connection refused"):
        db.connect(proxy.port)
    hosts.write_text("127.0.0.1 moving.test\n")
    db.connect(proxy.port).close()
