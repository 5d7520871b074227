"""Wraps IP packets as links and tunnels do, and saves them as capture tools do."""
from struct import pack

MACS = bytes.fromhex("020000000001020000000002")
ETHERNET, RAW, COOKED, NFLOG, COOKED_V2 = 1, 101, 113, 239, 276


def ethernet(payload, kind=0x0800, macs=MACS):
    return macs + pack(">H", kind) + payload


def ipv4(protocol, payload, ident=0, place=0):
    return pack(">BBHHHBBH8B", 0x45, 0, 20 + len(payload), ident, place, 64, protocol, 0, 192, 0, 2, 1, 192, 0, 2, 2) \
        + payload


def ipv6(protocol, payload):
    return pack(">IHBB", 6 << 28, len(payload), protocol, 64) + bytes(15) + b"\1" + bytes(15) + b"\2" + payload


def udp(port, payload):
    return pack(">HHHH", 50000, port, 8 + len(payload), 0) + payload


def vxlan(packet):
    return udp(4789, pack(">II", 8 << 24, 7 << 8) + ethernet(packet))


def gre(kind, payload, flags=0):
    return pack(">HH", flags, kind) + bytes(4 * bin(flags & 0xB080).count("1")) + payload


def mpls(payload):
    return ethernet(pack(">II", 16 << 12 | 64, 17 << 12 | 0x140) + payload, 0x8847)


def nflog(packet, order):
    return b"\2\0\0\1" + pack(order + "HH", 7, 10) + b"in\0\0" + pack(order + "HH", 4 + len(packet), 9) + packet


def fragments(version, protocol, payload, ident, size=512):
    for at in range(0, len(payload), size):
        more, piece = at + size < len(payload), payload[at:at + size]
        yield ipv4(protocol, piece, ident, more << 13 | at // 8) if version == 4 else \
            ipv6(44, pack(">BBHI", protocol, 0, at | more, ident) + piece)


def pcap(link, packets, order="<", per_second=10**6):
    """`packets` are (nanoseconds, bytes)."""
    magic = 0xA1B2C3D4 if per_second == 10**6 else 0xA1B23C4D
    return pack(order + "IHHiIII", magic, 2, 4, 0, 0, 262144, link) + b"".join(
        pack(order + "IIII", *divmod(ns * per_second // 10**9, per_second), len(data), len(data)) + data
        for ns, data in packets)


class Section:
    """Of pcapng."""

    def __init__(self, order):
        self.order, self.bytes, self.clocks = order, b"", []
        self.block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)

    def block(self, kind, layout, *fields, data=b""):
        body = pack(self.order + layout, *fields) + data + bytes(-len(data) % 4)
        self.bytes += pack(self.order + "II", kind, len(body) + 12) + body + pack(self.order + "I", len(body) + 12)

    def interface(self, link, resolution=6, offset=0):
        self.clocks.append((2**(resolution & 0x7F) if resolution & 0x80 else 10**resolution, offset))
        self.block(1, "HHIHHB3xHHqI", link, 0, 0, 9, 1, resolution, 14, 8, offset, 0)

    def packet(self, interface, ns, data):
        rate, offset = self.clocks[interface]
        ticks = -(-(ns - offset * 10**9) * rate // 10**9)
        self.block(6, "IIIII", interface, *divmod(ticks, 2**32), len(data), len(data), data=data)
