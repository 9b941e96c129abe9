"""The text format, on the reference captures."""

import pytest

from support.pcap import CAPTURES
from support.program import walfault


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("v1-basic", '0/8A182D8       855  insert    public.account new.id=4 new.owner="" '),
        ("v1-basic", "                     ack       write=0/0 flush=0/0 apply=0/0 reply=false\n"),
        ("v1-identity-toast", "public.doc key.id=1 new.id=2 new.rev=3 unchanged=body\n"),
        ("v1-truncate-types-origin-messages", "truncate  app.person public.pet cascade=true"),
        ("v1-truncate-types-origin-messages", "type      oid=16387 schema=app name=mood\n"),
        ("v4-parallel-abort", "0/2009920       760  stream_stop\n"),
    ],
)
def test_lines(name, line):
    result = walfault("decode", CAPTURES / f"{name}.pcap", "--format=text", "--keepalives")
    assert line in result.stdout
