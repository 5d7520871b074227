"""Traffic that is meant to fill a capture's memory, written as pcap while it is read."""
import base64
import json
import random
import struct
import subprocess
import zlib

MIB = 1 << 20
AGENT, SHOP = (1, 8080), (2, 80)
PACKET = struct.Struct(">IIIIBBHIBBHIIHHIIBBHI")
SYN, DATA = 0x02, 0x18
JSON = b"content-type: application/json\r\n"
CHUNKED = b"transfer-encoding: chunked\r\n"
UPGRADE = b"connection: upgrade\r\nupgrade: websocket\r\nsec-websocket-extensions: permessage-deflate\r\n"
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
POST, OK = b"\x83\x86\x84\x01\x01a", b"\x88"  # in HPACK


class Wire:
    """Raw IPv4 packets, ten microseconds apart."""

    def __init__(self, out):
        self.out, self.microseconds, self.hosts = out, 1_700_000_000 * 10**6, 100
        out.write(struct.pack(">IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 101))

    def packet(self, source, target, sequence, acknowledged, data=b"", flags=DATA, fragment=0):
        self.microseconds += 10
        size = 40 + len(data)
        self.out.write(PACKET.pack(*divmod(self.microseconds, 10**6), size, size, 0x45, 0, size, fragment, 64, 6, 0,
                                   10 << 24 | source[0], 10 << 24 | target[0], source[1], target[1],
                                   sequence & 0xFFFFFFFF, acknowledged & 0xFFFFFFFF, 0x50, flags, 65535, 0) + data)

    def connect(self, server=AGENT):
        self.hosts += 1
        return Connection(self, (self.hosts, 40000) if server == AGENT else (1, 10000 + self.hosts % 50000), server)


class Connection:
    def __init__(self, wire, client, server):
        self.wire, self.ends, self.sent = wire, (client, server), [1, 1]

    def send(self, data, side=0):
        for at in range(0, len(data), 60000):
            piece = data[at:at + 60000]
            self.wire.packet(self.ends[side], self.ends[1 - side], self.sent[side], self.sent[1 - side], piece)
            self.sent[side] += len(piece)
        return self

    def ask(self, body=b"", headers=JSON):
        return self.send(b"POST /x HTTP/1.1\r\nhost: a.test\r\n" + framed(headers, body))

    def answer(self, body=b"", headers=JSON):
        return self.send(b"HTTP/1.1 200 OK\r\n" + framed(headers, body), 1)

    def upgrade(self):
        self.send(b"GET /ws HTTP/1.1\r\nhost: a.test\r\n" + UPGRADE + b"\r\n")
        return self.send(b"HTTP/1.1 101 Switching Protocols\r\n" + UPGRADE + b"\r\n", 1)

    def begin_http2(self):
        return self.send(PREFACE + frame(4, 0, 0)).send(frame(4, 0, 0), 1)


def framed(headers, body):
    return headers + (b"\r\n" if CHUNKED in headers else b"content-length: %d\r\n\r\n" % len(body) + body)


def frame(kind, flags, stream, payload=b""):
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


def socket_message(payload, first=0x81):
    return struct.pack(">BBQ", first, 127, len(payload)) + payload


def named(name, **more):
    return json.dumps({"conversation_id": name, **more}).encode()


def noise(size, seed=0):
    """Words that repeat no more than they must."""
    return base64.b32encode(random.Random(seed).randbytes(size * 5 // 8)).lower().replace(b"7", b" ")


def deflated(mebibytes, window=31):
    packer = zlib.compressobj(9, wbits=window)
    return b"".join(packer.compress(b" " * MIB) for _ in range(mebibytes)) + packer.flush()


def zstd_bomb(mebibytes):
    """Run-length blocks in a window of 128 MiB (RFC 8878)."""
    def block(last):
        return (128 * 1024 << 3 | 2 | last).to_bytes(3, "little") + b" "
    return b"\x28\xb5\x2f\xfd\x00\x88" + block(0) * (mebibytes * 8 - 1) + block(1)


def brotli_bomb(mebibytes):
    script = (f"const z = require('zlib'); process.stdout.write(z.brotliCompressSync(Buffer.alloc({mebibytes} << 20), "
              "{params: {[z.constants.BROTLI_PARAM_QUALITY]: 2, [z.constants.BROTLI_PARAM_LGWIN]: 24}}))")
    return subprocess.run(["node", "-e", script], stdout=subprocess.PIPE, check=True).stdout


# Each of the rest takes a wire, and how many MiB it is to be a threat to.

def connections(wire, _):
    """100,000 at once, of eight kinds in turn."""
    hello = b"\x16\x03\x01\x3e\x80\x01\x00\x3e\x7c\x03\x03" + bytes(1000)

    def out_of_order(c):
        c.send(b"POST /x HTTP/1.1\r\n").sent[0] += 10
        c.send(b"x" * 1400)

    for open_one in [lambda c: wire.packet(*c.ends, c.ends[0][0], 0, flags=SYN),
                     lambda c: c.ask().answer(),
                     lambda c: c.send(b"POST /x HTTP/1.1\r\ncookie: " + b"x" * 1000),
                     lambda c: c.send(b"POST /x HTTP/1.1\r\ncontent-length: 9000\r\n\r\n" + b"x" * 1000),
                     out_of_order,
                     lambda c: c.send(hello),
                     lambda c: c.send(PREFACE + frame(4, 0, 0) + frame(1, 4, 1, POST)),
                     lambda c: wire.packet(*c.ends, 1, 1, bytes(4), fragment=0x2000 | 8000)]:
        for _ in range(100_000 // 8):
            open_one(wire.connect())


def streams(wire, mebibytes, count):
    """Chunks, events, WebSocket messages and HTTP/2 data that never end."""
    text = b"data: " + b"word " * 3000 + b"\n\n"
    chunk = b"%x\r\n%s\r\n" % (len(text), text)
    opened = []
    for _ in range(count):
        opened += [(wire.connect().ask().answer(headers=CHUNKED), chunk),
                   (wire.connect().ask().answer(headers=CHUNKED + b"content-type: text/event-stream\r\n"), chunk),
                   (wire.connect().upgrade(), socket_message(text)),
                   (wire.connect().begin_http2().send(frame(1, 5, 1, POST)).send(frame(1, 4, 1, OK), 1),
                    frame(0, 0, 1, text))]
    for _ in range(mebibytes * MIB * 5 // 4 // len(text) // len(opened)):
        for connection, piece in opened:
            connection.send(piece, 1)


def few_streams(wire, mebibytes):
    streams(wire, mebibytes, 1)


def many_streams(wire, mebibytes):
    streams(wire, mebibytes, 500)


def bombs(wire, mebibytes):
    size = min(mebibytes // 2, 63)
    gzip = deflated(size)
    for coding, body in [(b"gzip", gzip), (b"br", brotli_bomb(size)), (b"zstd", zstd_bomb(1000)),
                         (b"zstd, deflate", zlib.compress(zstd_bomb(size)))]:
        request = b"POST /x HTTP/1.1\r\n" + framed(b"content-encoding: %s\r\n" % coding, body)
        wire.connect().send(request * 4)
    wire.connect().upgrade().send(socket_message(deflated(size, -15), 0xC1) * 3, 1)
    for payload, times in [(gzip, 1), (deflated(2), 10)]:
        for _ in range(times):
            wire.connect().ask(struct.pack(">BI", 1, len(payload)) + payload,
                               b"content-type: application/grpc\r\ngrpc-encoding: gzip\r\n").answer()
    long_field = b"\x40\x01x\x7f\xa1\x1e" + b"v" * 4000
    heads = b"".join(frame(1, 4, stream, POST + b"\xbe" * 60) for stream in range(3, 1600, 2))
    wire.connect().begin_http2().send(frame(1, 4, 1, POST + long_field)).send(heads)


def dense_json(wire, mebibytes):
    count = mebibytes * 2000
    addresses = json.dumps([f"{n:x}@b.test" for n in range(count)]).encode()
    for body in [b"[" + b"0," * count * 8 + b"0]", b"[" + b'"",' * count * 4 + b'""]', addresses,
                 b"{" + b"".join(b'"%x":1,' % n for n in range(count)) + b'"":1}',
                 b'{"data":"%s"}' % base64.b64encode(addresses), b"a@b.test " * count * 2]:
        wire.connect().ask().answer(body)
    wire.connect().ask().answer(b'data: {"delta":"a"}\n\n' * (count // 2), b"content-type: text/event-stream\r\n")
    wire.connect().upgrade().send(b"\x81\x01a" * (count // 2) + b"\x88\x00", 1).send(b"\x88\x80\0\0\0\0")


def never_quiet(wire, mebibytes):
    connection = wire.connect()
    for _ in range(mebibytes * 5 // 4 * 20):
        connection.ask(named("endless", text="word " * 10000)).answer()


def never_answered(wire, mebibytes):
    turn, shop = wire.connect().ask(named("busy")), wire.connect(SHOP)
    for _ in range(mebibytes * 5 // 4 * 20):
        shop.ask(b"word " * 10000).answer()
    turn.answer()


def new_conversations(wire, mebibytes):
    connection = wire.connect()
    for n in range(mebibytes * 250):
        connection.ask(b'{"conversation_id":"c%d"}' % n).answer()
