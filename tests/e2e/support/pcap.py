"""Reads the TCP segments of a capture, and writes them again in any shape."""

import ipaddress
import struct
from dataclasses import dataclass, replace

from support.program import ROOT

CAPTURES = ROOT / "tests/captures"
FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10
LINK_HEADER_SIZES = {1: 14, 113: 16, 276: 20}

# The link type of each, and its header for an EtherType.
LINKS = {
    "ethernet": (1, lambda kind: bytes(12) + kind),
    "vlan": (1, lambda kind: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + kind),
    "loopback": (0, lambda kind: struct.pack("<I", 2 if kind == b"\x08\0" else 30)),
    "cooked1": (113, lambda kind: bytes(14) + kind),
    "cooked2": (276, lambda kind: kind + bytes(18)),
    "raw": (101, lambda kind: b""),
}


@dataclass(frozen=True)
class Segment:
    source: int
    destination: int
    seq: int
    ack: int
    flags: int
    data: bytes = b""

    def part(self, start, end):
        flags = self.flags if end >= len(self.data) else self.flags & ~FIN
        return replace(self, seq=self.seq + start, data=self.data[start:end], flags=flags)


def read(name):
    """The segments of one of the reference captures, which are all IPv4."""
    rest = (CAPTURES / f"{name}.pcap").read_bytes()
    link_size = LINK_HEADER_SIZES[struct.unpack_from("<I", rest, 20)[0]]
    segments, at = [], 24
    while at < len(rest):
        size = struct.unpack_from("<I", rest, at + 8)[0]
        tcp = rest[at + 16 + link_size + 20 : at + 16 + size]
        *numbers, offset, flags = struct.unpack_from(">HHIIBB", tcp)
        segments.append(Segment(*numbers, flags, tcp[offset // 16 * 4 :]))
        at += 16 + size
    return segments


def packet(segment, link="ethernet", version=4):
    numbers = (segment.source, segment.destination, segment.seq % 2**32, segment.ack % 2**32)
    tcp = struct.pack(">HHIIBBHI", *numbers, 0x50, segment.flags, 65535, 0) + segment.data
    if version == 4:
        header = struct.pack(">BBHIBBH", 0x45, 0, 20 + len(tcp), 0x4000, 64, 6, 0)
        header += ipaddress.ip_address("127.0.0.1").packed * 2
    else:
        header = struct.pack(">IHBB", 6 << 28, 8 + len(tcp), 60, 64)
        header += ipaddress.ip_address("::1").packed * 2 + b"\6\0\1\4\0\0\0\0"
    frame = LINKS[link][1](b"\x08\0" if version == 4 else b"\x86\xdd") + header + tcp
    return frame.ljust(60, b"\0") if link == "ethernet" else frame


def pcap(segments, link="ethernet", version=4, snaplen=262144, gap_us=10):
    records = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snaplen, LINKS[link][0])]
    for number, segment in enumerate(segments):
        whole = packet(segment, link, version)
        time = divmod(number * gap_us, 10**6)
        records += [struct.pack("<IIII", *time, len(whole[:snaplen]), len(whole)), whole[:snaplen]]
    return b"".join(records)


def split(segments, size):
    return [
        segment.part(start, start + size)
        for segment in segments
        for start in range(0, max(1, len(segment.data)), size)
    ]


def dialogue(*turns, ports=(40000, 6000), first_seq=(1000, 2**32 - 50)):
    """A handshake, and a segment for each (side, data) or (side, data, flags). 0 is the client."""
    seq = list(first_seq)
    segments = [
        Segment(*ports, seq[0] - 1, 0, SYN),
        Segment(*ports[::-1], seq[1] - 1, seq[0], SYN | ACK),
    ]
    for side, data, *flags in turns:
        ends = (ports[side], ports[1 - side])
        segments.append(Segment(*ends, seq[side], seq[1 - side], ACK | sum(flags), data))
        seq[side] += len(data)
    return segments
