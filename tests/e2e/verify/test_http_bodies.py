"""What the http sink makes of bodies that it cannot read, and of HEAD."""

import pytest

from support.verify import BRIEF, verify

# Sends its first argument as it is, and prints the answer.
SENDER = r"""
import gzip, os, socket, sys, urllib.parse
url = urllib.parse.urlsplit(os.environ["WALFAULT_SINK"])
method, encoding, body = sys.argv[1], sys.argv[2], eval(sys.argv[3])
head = f"{method} / HTTP/1.1\r\nConnection: close\r\nContent-Encoding: {encoding}\r\n"
with socket.create_connection((url.hostname, url.port)) as sink:
    sink.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    answer = sink.makefile("rb").read()
sys.exit("the body was " + repr(answer.partition(b"\r\n\r\n")[2]))
"""


def send(folder, *request):
    (folder / "send.py").write_text(SENDER)
    (folder / "reply").write_text("thanks")
    options = ["--sink", "http", "--sink-reply", "reply", *BRIEF]
    return verify(folder, *options, "--", "/usr/bin/python3", "send.py", *request)


@pytest.mark.parametrize(
    ("encoding", "body", "reason"),
    [
        ("gzip", "b'plain'", "incorrect header check"),
        ("gzip", "gzip.compress(b'a' * 99)[:-9]", "it is cut short"),
        ("zstd", "b'x'", "it knows only gzip and deflate"),
    ],
)
def test_a_body_that_cannot_be_inflated_is_reported(tmp_path, encoding, body, reason):
    result = send(tmp_path, "POST", encoding, body)
    assert result.returncode == 3
    assert f"with Content-Encoding {encoding}: {reason}" in result.stderr


def test_head_gets_no_body(tmp_path):
    assert "the body was b''" in send(tmp_path, "HEAD", "identity", "b''").stderr
