"""TLS towards the server. What each sslmode means is taken from libpq itself."""

import contextlib

import pytest

from support.control import Upstream, receive
from support.program import walfault
from support.tls import log_in
from support.wire import ServerError, startup_packet

MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]


def server_leg(outcome):
    return "refused" if isinstance(outcome, str) else outcome[1]


@pytest.mark.parametrize(
    ("mode", "root", "host"),
    [(mode, None, "localhost") for mode in MODES[:4]]
    + [(mode, "stranger.crt", "localhost") for mode in MODES[1:]]
    + [(mode, "root.crt", host) for mode in MODES[4:] for host in ("localhost", "127.0.0.1")],
)
def test_each_sslmode_means_what_it_does_to_libpq(secure, start_tls_proxy, mode, root, host):
    rooted = [f"--upstream-sslrootcert={root}"] if root else []
    proxy = start_tls_proxy(f"--upstream-sslmode={mode}", *rooted, host=host)
    for user in ("postgres", "tls", "plaintext", "scram", "nobody"):
        direct = log_in(secure.server.port, user, host, sslmode=mode, sslrootcert=root)
        assert server_leg(log_in(proxy.port, user)) == server_leg(direct), user


def test_the_default_prefers_tls(start_tls_proxy):
    assert log_in(start_tls_proxy().port) == (False, True)


@pytest.mark.parametrize("mode", MODES)
def test_a_server_without_tls_serves_only_the_lenient_modes(start_tls_proxy, server, mode):
    arguments = [f"--upstream-sslmode={mode}", "--upstream-sslrootcert=root.crt"]
    outcome = log_in(start_tls_proxy(*arguments, port=server.port).port)
    assert outcome == (False, False) if mode in MODES[:3] else "does not offer TLS" in outcome


@pytest.mark.parametrize(
    ("root", "host", "message"),
    [
        ("stranger.crt", "localhost", "TLS failed: its certificate is not trusted ("),
        ("system", "localhost", "TLS failed: its certificate is not trusted ("),
        ("root.crt", "127.0.0.1", 'its certificate is not for the host "127.0.0.1"'),
    ],
)
def test_the_client_is_told_why_the_server_was_not_trusted(start_tls_proxy, root, host, message):
    arguments = ["--upstream-sslmode=verify-full", f"--upstream-sslrootcert={root}"]
    assert message in log_in(start_tls_proxy(*arguments, host=host).port)


def test_a_client_certificate_is_shown_to_the_server(start_tls_proxy):
    proxy = start_tls_proxy("--upstream-sslcert=client.crt", "--upstream-sslkey=client.key")
    assert log_in(proxy.port, "certified") == (False, True)
    anonymous = start_tls_proxy("--upstream-sslmode=require")
    assert "requires a valid client certificate" in log_in(anonymous.port, "certified")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (b"", "closed the connection"),
        (b"Eforged", "with an error$"),
        (b"SR\0\0\0\x08\0\0\0\0", "as PostgreSQL does"),
    ],
)
def test_nothing_is_sent_or_believed_after_a_bad_answer(start_proxy, connect, answer, message):
    with contextlib.closing(Upstream()) as upstream:
        client = connect(start_proxy(upstream=f"127.0.0.1:{upstream.port}").port)
        client.socket.sendall(startup_packet(user="secret"))
        with upstream.listener.accept()[0] as server:
            assert receive(server, 8) == bytes.fromhex("0000000804d2162f")
            server.sendall(answer)
            assert not answer or receive(server) == b""
        with pytest.raises(ServerError, match=message):
            client.receive()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--upstream-sslmode=verify_full", 'did you mean "verify-full"?'),
        ("--upstream-sslmode=verify-ca", "sslmode verify-ca needs a root certificate"),
        ("--upstream-sslmode=require --upstream-sslrootcert=system", "needs sslmode verify-full"),
        ("--upstream-sslrootcert=none.crt", "root certificate none.crt: No such file"),
        ("--upstream-sslrootcert=root.key", "cannot use the root certificate root.key"),
        ("--tls-cert=server.crt", "cannot use the key server.crt"),
        ("--tls-cert=server.crt --tls-key=client.key", "expected the certificate's key"),
        ("--tls-key=server.key", "--tls-key needs --tls-cert"),
        ("--tls-cert=server.crt --tls-host=db", "do not go with --tls-cert"),
        ("--tls-root-out=none/root.crt", "cannot write the root certificate none/root.crt"),
    ],
)
def test_a_bad_setting_stops_the_start(secure, arguments, message):
    folder = secure.certificates
    result = walfault("proxy", "--control=0", *arguments.split(), cwd=folder, env={"HOME": folder})
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
