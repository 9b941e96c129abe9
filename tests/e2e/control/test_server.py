"""What the control server refuses, and how it starts."""

import json
import socket

import pytest

from support.control import passes, port_of, receive
from support.program import PATIENCE, walfault

PROXY = {"name": "p", "upstream": "127.0.0.1:1", "listen": "127.0.0.1:0"}


@pytest.mark.parametrize(
    "headers",
    [{"User-Agent": "Mozilla/5.0"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}],
)
def test_web_pages_are_refused(control, headers):
    status, answer = control.request("POST", "/proxies", PROXY, headers)
    assert (status, answer["error"]) == (403, "User agent not allowed")
    assert control.call("GET", "/proxies") == {}


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 1048577\r\n\r\n", b"413"),
        (b"Transfer-Encoding: chunked\r\n\r\n100001\r\n", b"413"),
        (b"X: " + b"x" * 65536 + b"\r\n\r\n", b"400"),
    ],
    ids=["body", "chunk", "header"],
)
def test_a_large_request_is_refused_before_it_has_all_come(control, rest, status):
    with socket.create_connection(("127.0.0.1", control.port), timeout=PATIENCE) as client:
        client.sendall(b"POST /proxies HTTP/1.1\r\n" + rest)
        assert receive(client, 12) == b"HTTP/1.1 " + status


def test_one_connection_serves_replies_with_and_without_a_body(control):
    connection = control.connect()
    seen = []
    for method, path in [("POST", "/reset"), ("HEAD", "/proxies"), ("PUT", "/proxies")] * 2:
        connection.request(method, path + "?ignored=1")
        reply = connection.getresponse()
        seen.append((reply.status, bool(reply.read()), reply.getheader("Allow")))
    assert seen == [(204, False, None), (200, False, None), (405, True, "GET, POST")] * 2


def test_an_unfinished_request_holds_nobody_up(control, ends):
    with socket.create_connection(("127.0.0.1", control.port)) as slow:
        slow.sendall(b"POST /proxies HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")
        assert passes(*ends)
        assert list(control.call("GET", "/proxies")) == ["p"]


def test_only_listening_beyond_loopback_is_warned_of(start_control):
    assert "warning" not in start_control(address="localhost:0").notes()
    assert "warning: the control API has no auth" in start_control(address="0.0.0.0:0").notes()


def test_a_host_to_listen_on_is_looked_up(control):
    host = socket.gethostname()
    if host not in open("/etc/hosts").read().split():  # noqa: SIM115
        pytest.skip("this machine's name is not in /etc/hosts")
    made = control.call("POST", "/proxies", PROXY | {"listen": f"{host}:0", "enabled": False})
    assert made["listen"] == f"{socket.gethostbyname(host)}:0"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_has_proxies_toxics_and_rules(start_control, upstream, tmp_path, encoding):
    toxic = {"type": "limit_data", "attributes": {"bytes": 2, "byte": 1}}
    proxies = [
        PROXY | {"upstream": f"127.0.0.1:{upstream.port}", "toxics": [toxic]},
        PROXY | {"name": "q", "enabled": False, "rules": ["drop ack", {"rule": "cut commit"}]},
        PROXY | {"name": "r", "rule": []},
    ]
    path = tmp_path / "proxies.json"
    path.write_text(json.dumps(proxies, indent=2), encoding=encoding, newline="\r\n")
    control = start_control("--config", path)
    client, server = upstream.connect_through(port_of(control.call("GET", "/proxies/p")["listen"]))
    server.sendall(b"abc")
    assert receive(client) == b"ab"
    rules = control.call("GET", "/proxies/q/rules")
    assert [rule["rule"] for rule in rules] == ["drop ack", "cut commit"]
    assert 'proxies.json: ignoring unknown key "rule"; did you mean "rules"?' in control.notes()
    assert 'ignoring unknown key "byte"; did you mean "bytes"?' in control.notes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ('[\n{"name": "p",}]', "line 2: "),
        (json.dumps(PROXY), "a list of proxies must be an array, not an object"),
        (json.dumps([PROXY, PROXY]), 'proxy 2: the name "p" is taken'),
        (
            json.dumps([PROXY | {"toxics": [{"type": "x"}]}]),
            'proxy 1: toxic 1: invalid toxic type; no type is called "x"',
        ),
        (json.dumps([PROXY | {"rules": ["drop akc"]}]), "proxy 1: rule 1: unknown target"),
    ],
)
def test_a_bad_config_file_stops_the_start(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    result = walfault("proxy", "--config=bad.json", cwd=tmp_path)
    assert result.returncode == 2
    assert f"walfault: bad.json: {message}" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "or --control, or --config"),
        (["--control=0", "--listen=0"], "needs --listen [HOST:]PORT and --upstream"),
        (["--control=0", "--rule=drop ack"], "other proxies get theirs from --config"),
        (["--control=http://x"], "--control: "),
    ],
)
def test_bad_usage(arguments, message):
    result = walfault("proxy", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
