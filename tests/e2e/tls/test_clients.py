"""TLS towards clients, and SCRAM across every combination of the two legs."""

import socket
import ssl
import struct
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from support.program import wait_until
from support.tls import log_in
from support.watch import watch
from support.wire import ServerError, startup_packet

SSL_REQUEST = struct.pack("!II", 8, 80877103)
GSS_REQUEST = struct.pack("!II", 8, 80877104)
OWN = ["--tls"]
SERVERS = ["--tls-cert=server.crt", "--tls-key=server.key"]
ADVICE = "set channel_binding=disable in the client"
UNBOUND = "channel binding"  # libpq's own refusal to go without it


def encrypt(client, ask=True, alpn=()):
    if ask:
        client.socket.sendall(SSL_REQUEST)
        assert client.socket.recv(1) == b"S"
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if alpn:
        context.set_alpn_protocols(alpn)
    client.socket = context.wrap_socket(client.socket)
    return client


@pytest.mark.parametrize(
    ("certificate", "upstream", "by_binding"),
    [
        ([], "disable", {"disable": None, "prefer": None, "require": UNBOUND}),
        ([], "require", {"disable": None, "prefer": None, "require": UNBOUND}),
        (OWN, "disable", {"disable": None, "prefer": None, "require": UNBOUND}),
        (OWN, "require", {"disable": None, "prefer": ADVICE, "require": ADVICE}),
        (SERVERS, "disable", {"disable": None, "prefer": None, "require": UNBOUND}),
        (SERVERS, "require", {"disable": None, "prefer": None, "require": None}),
    ],
)
def test_scram_on_every_combination(start_tls_proxy, certificate, upstream, by_binding):
    port = start_tls_proxy(*certificate, f"--upstream-sslmode={upstream}").port
    mode = "require" if certificate else "prefer"
    for binding, error in by_binding.items():
        outcome = log_in(port, "scram", sslmode=mode, channel_binding=binding)
        if error:
            assert error in outcome
        else:
            assert outcome == (bool(certificate), upstream == "require")
    assert log_in(port, "scram", sslmode="disable") == (False, upstream == "require")
    wrong = log_in(port, "scram", password="wrong", channel_binding="disable")
    assert "password authentication failed" in wrong


def test_libpq_with_its_defaults_gets_in_by_leaving_tls(start_tls_proxy):
    assert log_in(start_tls_proxy("--tls").port, "scram") == (False, True)


def test_a_generated_certificate_is_verified_by_its_root(start_tls_proxy, tmp_path):
    root = tmp_path / "root.crt"
    port = start_tls_proxy(f"--tls-root-out={root}", "--tls-host=db.test").port
    verified = {"sslmode": "verify-full", "sslrootcert": root, "hostaddr": "127.0.0.1"}
    for host in ("localhost", "127.0.0.1", "db.test"):
        assert log_in(port, host=host, **verified) == (True, True)
    assert "does not match host name" in log_in(port, host="other.test", **verified)
    assert "PRIVATE" not in root.read_text()

    strict = ssl.create_default_context(cafile=root)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with socket.create_connection(("127.0.0.1", port)) as raw:
        strict.wrap_socket(raw, server_hostname="127.0.0.1").close()


def test_a_client_that_distrusts_the_certificate_is_noted(start_tls_proxy):
    proxy = start_tls_proxy("--tls")
    assert "verify failed" in log_in(proxy.port, sslmode="verify-ca", sslrootcert="root.crt")
    proxy.wait_for_note("conn 1: TLS with the client failed: .*unknown ca")


def test_tls_can_be_required(start_tls_proxy):
    port = start_tls_proxy("--tls-required").port
    assert "FATAL:  walfault accepts only TLS here" in log_in(port, sslmode="disable")
    assert log_in(port, sslmode="allow") == log_in(port, sslmode="require") == (True, True)


def test_a_query_is_cancelled_across_both_legs(secure, start_tls_proxy):
    port = start_tls_proxy("--tls-required", "--upstream-sslmode=require").port
    connection = secure.connect(port)
    with ThreadPoolExecutor() as threads:
        query = threads.submit(connection.cursor().execute, "select pg_sleep(600)")
        wait_until(lambda: secure.sql("select from pg_stat_activity where wait_event = 'PgSleep'"))
        connection.cancel()
        with pytest.raises(psycopg2.errors.QueryCanceled):
            query.result()


def test_tls_may_start_at_once_or_after_gss_was_declined(start_tls_proxy, connect):
    port = start_tls_proxy("--tls-required").port
    direct = encrypt(connect(port), ask=False, alpn=["postgresql"]).log_in("postgres")
    assert direct.socket.selected_alpn_protocol() == "postgresql"
    second = connect(port)
    second.socket.sendall(GSS_REQUEST)
    assert second.socket.recv(1) == b"N"
    assert encrypt(second).log_in("postgres").pid


def test_plaintext_behind_the_request_is_refused(start_tls_proxy, connect):
    client = connect(start_tls_proxy("--tls").port)
    client.socket.sendall(SSL_REQUEST + startup_packet(user="postgres"))
    with pytest.raises(ServerError, match="08P01"):
        client.receive()


def test_large_values_cross_both_ways(secure, start_tls_proxy):
    value = "".join(f"{number:08}" for number in range(1_500_000))
    with secure.connect(start_tls_proxy("--tls").port).cursor() as cursor:
        cursor.execute("select %s", [value])
        assert cursor.fetchone()[0] == value


def test_rules_see_the_stream_and_a_cut_loses_nothing_before_it(secure, start_tls_proxy, connect):
    proxy = start_tls_proxy("--tls", "--rule=drop insert new.id=2", "--rule=cut before commit")
    secure.sql("create table t (id int, v text); create publication p for table t")
    secure.create_slot()
    client = encrypt(connect(proxy.port)).log_in("postgres", replication="database")
    client.start_replication()
    secure.sql("insert into t select id, repeat('x', 3000000) from generate_series(1, 4) id")
    assert watch(client, "commit") == "begin relation 1 3 4 FIN"
