"""Writes HTTP exchanges as a capture file: kept-alive TCP connections, with real TLS if asked."""
import heapq
import itertools
import ssl
import struct
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Iterable, Optional

SERVERS = {"agent.test": (1, 8080), "model.test": (2, 80), "shop.test": (3, 80)}  # host: (N of 127.0.0.N, port)
EPOCH = 1_770_000_000
MAX_SEGMENT = 65_000  # as on loopback, or with offloading
REQUESTS_A_CONNECTION = 1000  # nginx's default
IDLE_SECONDS = 600
FIN, SYN, PUSH, ACK = 1, 2, 8, 16
CLIENT, SERVER = 0, 1
HEADERS = struct.Struct("!12xH BxH4xBB2x II HHIIBBH4x")  # Ethernet, IPv4 and TCP, with no checksums
RECORD = struct.Struct("<IIII")


@dataclass
class Exchange:
    host: str
    began: float  # seconds into the capture
    ended: float
    request: bytes
    response: list[bytes]  # each is one write by the server


class Tls:
    """Both ends of TLS 1.3 connections, in memory. Their secrets go to `keylog`."""

    def __init__(self, keylog: Path) -> None:
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                            "-subj", "/CN=bench", "-addext", "subjectAltName=DNS:model.test,DNS:shop.test",
                            "-keyout", "key", "-out", "certificate"], cwd=folder, check=True, capture_output=True)
            self.server.load_cert_chain(f"{folder}/certificate", f"{folder}/key")
            self.client.load_verify_locations(f"{folder}/certificate")
        keylog.unlink(missing_ok=True)
        self.client.keylog_filename = str(keylog)


class TlsSession:
    def __init__(self, tls: Tls, host: str) -> None:
        self.incoming = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.ends = (tls.client.wrap_bio(self.incoming[CLIENT], self.outgoing[CLIENT], server_hostname=host),
                     tls.server.wrap_bio(self.incoming[SERVER], self.outgoing[SERVER], server_side=True))

    def next_flight(self, side: int) -> bytes:
        try:
            self.ends[side].do_handshake()
        except ssl.SSLWantReadError:
            pass
        flight = self.outgoing[side].read()
        self.incoming[1 - side].write(flight)
        return flight

    def seal(self, side: int, data: bytes) -> bytes:
        self.ends[side].write(data)
        return self.outgoing[side].read()


class Connection:
    def __init__(self, capture: "Capture", host: str, number: int, time: float) -> None:
        self.capture = capture
        address, port = SERVERS[host]
        tls = capture.tls if port == 80 else None
        self.addresses = 0x7F000001, 0x7F000000 + address
        self.ports = 20_000 + number % 40_000, 443 if tls else port
        self.sequences = [number * 2_654_435_761, number * 2_246_822_519]
        self.requests = 0
        self.free_at = time
        self.segment(time, CLIENT, SYN)
        self.segment(time, SERVER, SYN | ACK)
        self.segment(time, CLIENT, ACK)
        self.session = TlsSession(tls, host) if tls else None
        if self.session:
            for side in CLIENT, SERVER, CLIENT, SERVER:
                self.segment(time, side, PUSH | ACK, self.session.next_flight(side))

    def segment(self, time: float, side: int, flags: int, data: bytes = b"") -> None:
        peer = 1 - side
        acknowledged = self.sequences[peer] % 2**32 if flags & ACK else 0
        headers = HEADERS.pack(0x0800, 0x45, 40 + len(data), 64, 6, self.addresses[side], self.addresses[peer],
                               self.ports[side], self.ports[peer], self.sequences[side] % 2**32, acknowledged,
                               5 << 4, flags, 65_535)
        self.sequences[side] += len(data) + bool(flags & (SYN | FIN))
        self.capture.add(time, headers + data)

    def write(self, time: float, side: int, data: bytes) -> None:
        if self.session:
            data = self.session.seal(side, data)
        for at in range(0, len(data), MAX_SEGMENT):
            self.segment(time, side, PUSH | ACK, data[at:at + MAX_SEGMENT])
            if len(data) > 1500:  # a small write's acknowledgement rides on the reply
                self.segment(time, 1 - side, ACK)

    def carry(self, exchange: Exchange) -> None:
        self.write(exchange.began, CLIENT, exchange.request)
        pause = (exchange.ended - exchange.began) / len(exchange.response)
        for number, part in enumerate(exchange.response, 1):
            self.write(exchange.began + number * pause, SERVER, part)
        self.requests += 1
        self.free_at = exchange.ended + 1e-5

    def close(self) -> None:
        self.segment(self.free_at, CLIENT, FIN | ACK)
        self.segment(self.free_at, SERVER, FIN | ACK)
        self.segment(self.free_at, CLIENT, ACK)


class Capture:
    def __init__(self, file: BinaryIO, tls: Optional[Tls]) -> None:
        self.file, self.tls = file, tls
        self.unwritten: list[tuple[int, int, bytes]] = []  # a heap by time, then by order of making
        self.order = itertools.count()
        self.connection_numbers = itertools.count(1)
        self.pools: dict[str, list[Connection]] = defaultdict(list)
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262_144, 1))

    def add(self, time: float, frame: bytes) -> None:
        heapq.heappush(self.unwritten, (int(time * 1e6), next(self.order), frame))

    def write_until(self, time: float) -> None:
        while self.unwritten and self.unwritten[0][0] < time * 1e6:
            microseconds, _, frame = heapq.heappop(self.unwritten)
            self.file.write(RECORD.pack(EPOCH + microseconds // 10**6, microseconds % 10**6, len(frame), len(frame)))
            self.file.write(frame)

    def close_where_spent(self, time: float) -> None:
        for pool in self.pools.values():
            for spent in [c for c in pool if c.requests == REQUESTS_A_CONNECTION or c.free_at < time - IDLE_SECONDS]:
                spent.free_at = max(spent.free_at, time)
                spent.close()
                pool.remove(spent)

    def carry(self, exchange: Exchange) -> None:
        self.write_until(exchange.began)
        self.close_where_spent(exchange.began)
        pool = self.pools[exchange.host]
        connection = next((c for c in pool if c.free_at < exchange.began), None)
        if not connection:
            connection = Connection(self, exchange.host, next(self.connection_numbers), exchange.began)
            pool.append(connection)
        connection.carry(exchange)


def write_capture(path: Path, exchanges: Iterable[Exchange], keylog: Optional[Path] = None) -> int:
    """Takes exchanges in the order of their start, and returns their count. With `keylog`, calls use TLS."""
    count, end = 0, 0.0
    with path.open("wb") as file:
        capture = Capture(file, Tls(keylog) if keylog else None)
        for count, exchange in enumerate(exchanges, 1):
            capture.carry(exchange)
            end = max(end, exchange.ended)
        for connection in itertools.chain(*capture.pools.values()):
            connection.free_at = end + 1
            connection.close()
        capture.write_until(float("inf"))
    return count
