"""`understudy capture --keylog`, on what real TLS clients and servers say to each other."""
import contextlib
import http.client
import random
import select
import signal
import socket
import ssl
import struct
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import harness
from harness import PROGRAM, read_cases, read_records, wait_until

CLIENT, SERVER = 0, 1
NAME = "model.test"
TLS12, TLS13 = ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3
TEXT = random.Random(1).randbytes(30000).hex()
KEPT = tempfile.TemporaryDirectory(prefix="understudy-test-")
PEM = f"{KEPT.name}/server.pem"


def setUpModule():
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={NAME}", "-keyout", PEM, "-out", PEM], check=True, capture_output=True)


def contexts(version=TLS13, suite=None, keylog=None):
    client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    client.check_hostname, client.verify_mode = False, ssl.CERT_NONE
    client.maximum_version, client.keylog_filename = version, keylog
    server.load_cert_chain(PEM)
    if suite:
        client.set_ciphers(suite)
        server.set_ciphers(suite)
    return client, server


def request(target):
    return f"GET {target} HTTP/1.1\r\n\r\n".encode()


def response(body):
    return f"HTTP/1.1 200 OK\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


class Talk:
    """Two OpenSSL ends joined in memory. `flights` is what each side sent, in order."""

    def __init__(self, pair, session=None, name=NAME):
        self.wires, self.flights = [[ssl.MemoryBIO(), ssl.MemoryBIO()] for _ in pair], []
        self.ends = [pair[CLIENT].wrap_bio(*self.wires[CLIENT], server_hostname=name, session=session),
                     pair[SERVER].wrap_bio(*self.wires[SERVER], server_side=True)]
        for side in [CLIENT, SERVER] * 3:
            with contextlib.suppress(ssl.SSLWantReadError):
                self.ends[side].do_handshake()
            self.carry(side)

    def carry(self, side):
        if data := self.wires[side][1].read():
            self.wires[1 - side][0].write(data)
            self.flights.append((side, data))

    def ask(self, target, body="ok", record_bytes=16384):
        for side, data in enumerate([request(target), response(body)]):
            for at in range(0, len(data), record_bytes):
                self.ends[side].write(data[at:at + record_bytes])
            self.carry(side)
            self.ends[1 - side].read(1)
        return self


def cut(flights, size):
    return [(side, data[at:at + size]) for side, data in flights for at in range(0, len(data), size)]


def pcap(*connections, lost=(), port=443):
    """Each connection is a list of (side, segment). `lost` holds the indexes of those that are left out."""
    parts, microseconds = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 101)], 1_700_000_000 * 10**6
    for number, segments in enumerate(connections):
        ports, sent = [20000 + number, port], [1, 1]
        for index, (side, data) in enumerate(segments):
            microseconds += 10
            if index not in lost:
                parts += [struct.pack("<IIII", *divmod(microseconds, 10**6), *[40 + len(data)] * 2),
                          struct.pack(">BBHIBBH8BHHIIBBHI", 0x45, 0, 40 + len(data), 0, 64, 6, 0, 10, 0, 0, 1 + side,
                                      10, 0, 0, 2 - side, ports[side], ports[1 - side], sent[side], sent[1 - side],
                                      0x50, 0x18, 65535, 0), data]
            sent[side] += len(data)
    return b"".join(parts)


def outline(exchange):
    answer = exchange["response"] or {}
    return exchange["request"]["target"], answer.get("body") or None


class Base(harness.Scratch):
    def setUp(self):
        super().setUp()
        self.keylog, self.out = self.folder / "keys.log", self.folder / "out.jsonl.zst"
        self.keylog.touch()

    def read(self, *connections, status=0, keylogs=None, **shape):
        (self.folder / "in.pcap").write_bytes(pcap(*connections, **shape))
        options = [word for path in keylogs or [self.keylog] for word in ["--keylog", path]]
        self.said = self.understudy("capture", "-r", "in.pcap", *options, "--no-redact", "--force", "-o", self.out,
                                    status=status).stderr
        self.turns = [] if status else [turn for case in read_cases(self.out) for turn in case["turns"]]
        return sorted(map(outline, self.turns))

    def assert_clean(self):
        self.assertNotRegex(self.said, r"\((tls|http)_\w+\)")


class Files(Base):
    def talk(self, version=TLS13, suite=None, **options):
        return Talk(contexts(version, suite, self.keylog), **options)

    def test_each_tls12_cipher_is_read_however_packets_cut_it(self):
        no_encrypt_then_mac = 1 << 19
        talks = []
        for suite in ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305", "AES128-SHA", "AES128-SHA256",
                      "AES256-SHA384"]:
            for options in [0, no_encrypt_then_mac]:
                pair = contexts(TLS12, f"ECDHE-ECDSA-{suite}", self.keylog)
                pair[CLIENT].options |= options
                talks.append(Talk(pair).ask("/a").ask("/b", TEXT[:17000]).flights)
        for size in [7, 1448, 60000]:
            self.assertEqual(self.read(*[cut(talk, size) for talk in talks]),
                             [("/a", "ok")] * 12 + [("/b", TEXT[:17000])] * 12)
            self.assert_clean()
        self.assertEqual({(turn["request"]["scheme"], turn["request"]["host"]) for turn in self.turns},
                         {("https", NAME)})

    def test_a_hello_may_span_records_and_packets(self):
        (_, hello), *rest = self.talk().ask("/a").flights
        records = b"".join(hello[:3] + struct.pack(">H", len(part)) + part for _, part in cut([(0, hello[5:])], 3))
        self.assertEqual(self.read(cut([(CLIENT, records), *rest], 1)), [("/a", "ok")])

    def test_the_client_is_known_by_its_hello_and_not_its_port(self):
        self.assertEqual(self.read(self.talk().ask("/a").flights, port=50000), [("/a", "ok")])

    def test_resumed_sessions_are_read(self):
        for version, options in [(TLS12, 0), (TLS12, ssl.OP_NO_TICKET), (TLS13, 0)]:
            pair = contexts(version, keylog=self.keylog)
            pair[SERVER].options |= options
            first = Talk(pair).ask("/first")
            second = Talk(pair, first.ends[CLIENT].session).ask("/second")
            self.assertTrue(second.ends[CLIENT].session_reused)
            self.assertEqual(self.read(second.flights), [("/second", "ok")])

    def test_a_gap_costs_only_its_exchange(self):
        for version, suite in [(TLS13, None), (TLS12, None), (TLS12, "ECDHE-ECDSA-AES128-SHA")]:
            for record_bytes in [100, 16384]:
                talk = self.talk(version, suite).ask("/a").ask("/b", TEXT, record_bytes).ask("/c").ask("/d")
                segments = cut(talk.flights, 1000)
                last = len(segments) - 5
                for lost in [{last - 30}, set(range(last - 35, last - 5)), {last}]:
                    with self.subTest(version=version, suite=suite, record_bytes=record_bytes, lost=lost):
                        self.assertEqual(self.read(segments, lost=lost),
                                         [("/a", "ok"), ("/b", None), ("/c", "ok"), ("/d", "ok")])
                        self.assertIn("case_with_gap", self.said)
                self.assertIn("tls_skipped", self.said)

    def test_a_lost_request_leaves_its_answer_to_no_other(self):
        flights = self.talk().ask("/a", "A").ask("/b", "B").ask("/c", "C").flights
        self.assertEqual(self.read(flights, lost={len(flights) - 4}), [("/a", "A"), ("/c", "C")])

    def test_a_gap_after_the_hellos_does_not_cost_the_connection(self):
        for version in [TLS12, TLS13]:
            segments = cut(self.talk(version).ask("/a").ask("/b").flights, 250)
            server_hello = [side for side, _ in segments].index(SERVER)
            for lost in range(server_hello + 1, len(segments) - 4):
                with self.subTest(version=version, lost=lost):
                    self.assertIn(self.read(segments, lost={lost}),  # what was lost may have been an answer
                                  [[("/a", body), ("/b", "ok")] for body in ["ok", None]])

    def test_an_altered_record_is_never_passed_on(self):
        for version, suite in [(TLS13, None), (TLS12, None), (TLS12, "ECDHE-ECDSA-AES128-SHA")]:
            flights = self.talk(version, suite).ask("/a").ask("/b", "x" * 200).ask("/c").flights
            altered = bytearray(flights[-3][1])
            altered[120] ^= 1
            flights[-3] = SERVER, bytes(altered)
            self.assertEqual(self.read(flights), [("/a", "ok"), ("/b", None), ("/c", "ok")])
            self.assertIn("tls_bad_record", self.said)

    def test_what_stays_unread_is_counted_by_reason(self):
        wrong = self.talk(name="wrong.test").ask("/wrong").flights
        self.keylog.write_text("".join(f"{line[:-8]}00000000\n" for line in self.keylog.read_text().splitlines()))
        keyless = Talk(contexts(), name="keyless.test").ask("/keyless").flights
        midway = self.talk().ask("/midway").flights[-2:]
        unsupported = self.talk(TLS12, "ECDHE-ECDSA-AES128-CCM", name="old.test").ask("/old").flights
        self.assertEqual(self.read(wrong, keyless, keyless, midway, unsupported, self.talk().ask("/a").flights),
                         [("/a", "ok")])
        for count, name in [(1, "bad_record"), (2, "no_key"), (1, "handshake_missed"), (1, "unsupported")]:
            self.assertRegex(self.said, rf" {count} TLS connections .*\(tls_{name}\)")
        for server in ["wrong.test", "keyless.test", "10.0.0.2:443", "old.test"]:
            self.assertIn(server, self.said)

    def test_key_logs_are_read_as_people_save_them(self):
        flights = self.talk().ask("/a").flights
        lines = [line.upper() for line in self.keylog.read_text().splitlines() if not line.startswith("#")]
        self.keylog.write_text("\ufeff" + "\r\n\r\n# a note\r\n".join(lines[:2]) + "\r\n" + lines[2][:90])
        (self.folder / "more.log").write_text("\n".join(lines[2:]))
        self.assertEqual(self.read(flights, keylogs=[self.keylog, "more.log"]), [("/a", "ok")])
        self.assert_clean()

    def test_a_file_that_is_no_key_log_is_refused_by_name(self):
        for path, cause in [("absent.log", "No such file"), (".", "directory"), (PEM, "not a key log")]:
            self.read([], keylogs=[path], status=2)
            self.assertIn(cause, self.said)
            self.assertIn(path, self.said)

    def test_a_tunnel_is_read_and_is_no_exchange_itself(self):
        ask = (CLIENT, b"CONNECT shop.test:8443 HTTP/1.1\r\n\r\n")
        opening = [ask, (SERVER, b"HTTP/1.1 200 OK\r\n\r\n")]
        self.read(opening + self.talk(name=None).ask("/sealed").flights,
                  opening + [(CLIENT, request("/plain")), (SERVER, response("ok"))],
                  [ask, (SERVER, b"HTTP/1.1 403 No\r\ncontent-length: 0\r\n\r\n")], port=3128)
        self.assertEqual(sorted(tuple(turn["request"][key] for key in ["target", "scheme", "host"])
                                for turn in self.turns),
                         [("/plain", "http", "shop.test:8443"), ("/sealed", "https", "shop.test:8443"),
                          ("shop.test:8443", "http", "shop.test:8443")])


class Tools(Base):
    """What Python's ssl cannot ask for: s_client and s_server, with a relay between them that keeps a copy."""

    def serve(self, *options):
        self.server = self.start("openssl", "s_server", "-unix", "server.sock", "-unlink", "-cert", PEM, *options,
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        self.heard = {self.server: b""}
        self.expect(self.server, b"ACCEPT")

    def expect(self, process, text):
        while text not in self.heard[process]:
            self.assertTrue(select.select([process.stdout], [], [], 20)[0], self.heard[process])
            more = process.stdout.read(65536)
            self.assertTrue(more, self.heard[process])
            self.heard[process] += more
        self.heard[process] = self.heard[process].partition(text)[2]

    def relay(self, listener, flights):
        with listener, listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as server:
            server.connect(str(self.folder / "server.sock"))
            ends = [client, server]
            with contextlib.suppress(OSError):
                while data := (end := select.select(ends, [], [])[0][0]).recv(16384):
                    flights.append((ends.index(end), data))
                    ends[1 - ends.index(end)].sendall(data)

    @contextlib.contextmanager
    def connect(self, *options):
        listener, flights = socket.create_server(("127.0.0.1", 0)), []
        relay = threading.Thread(target=self.relay, args=[listener, flights], daemon=True)
        relay.start()
        self.client = self.start("openssl", "s_client", "-connect", f"127.0.0.1:{listener.getsockname()[1]}",
                                 "-keylogfile", self.keylog, *options, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.STDOUT, bufsize=0)
        self.heard[self.client] = b""
        yield flights
        self.client.stdin.close()
        relay.join(20)

    def answer(self, target):
        self.expect(self.server, request(target))
        self.server.stdin.write(response("ok"))
        self.expect(self.client, response("ok"))

    def ask(self, target):
        self.client.stdin.write(request(target))
        self.answer(target)

    def command(self, letter, echo):
        self.client.stdin.write(letter + b"\n")
        self.expect(self.client, echo)

    def test_each_tls13_suite_is_read_through_a_retry_padding_and_key_updates(self):
        self.serve("-groups", "P-384", "-record_padding", "512")
        for suite in ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256"]:
            with self.connect("-ciphersuites", f"TLS_{suite}", "-groups", "X25519:P-384") as flights:
                for target in ["/a", "/b", "/c"]:
                    self.ask(target)
                    self.command(b"K", b"KEYUPDATE")
            self.assertIn(bytes.fromhex("cf21ad74e59a6111"), flights[1][1])
            self.assertEqual(self.read(flights), [("/a", "ok"), ("/b", "ok"), ("/c", "ok")])
            self.assert_clean()

    def test_a_key_update_may_fall_in_a_gap(self):
        self.serve()
        with self.connect() as flights:
            self.ask("/a")
            update = len(flights)
            self.command(b"k", b"KEYUPDATE")
            wait_until(lambda: len(flights) > update, "the update")
            self.ask("/b")
        self.assertEqual([target for target, _ in self.read(flights, lost={update})], ["/a", "/b"])

    def test_renegotiation_is_followed(self):
        self.serve("-tls1_2", "-client_renegotiation")
        with self.connect() as flights:
            self.ask("/a")
            self.command(b"R", b"RENEGOTIATING")
            wait_until(lambda: sum(data[0] == 20 or b"\x14\x03\x03" in data for _, data in flights) >= 4, "new keys")
            self.ask("/b")
        self.assertEqual(self.read(flights), [("/a", "ok"), ("/b", "ok")])
        self.assert_clean()

    def test_early_data_counts_only_if_the_server_takes_it(self):
        self.serve("-early_data")
        (self.folder / "early").write_bytes(request("/early"))
        with self.connect("-sess_out", "session"):
            self.ask("/first")
        with self.connect("-sess_in", "session", "-early_data", "early") as accepted:
            self.expect(self.client, b"Early data was accepted")
            self.answer("/early")
            self.ask("/next")
        with self.connect("-sess_in", "session", "-early_data", "early") as refused:  # a ticket serves once
            self.expect(self.client, b"Early data was rejected")
            self.ask("/again")
        self.assertEqual(self.read(accepted, refused), [("/again", "ok"), ("/early", "ok"), ("/next", "ok")])
        self.assert_clean()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.act(self.path)
        self.wfile.write(response("ok"))

    def log_message(self, *args):
        pass


def post(connection, target):
    with contextlib.closing(connection):
        connection.request("POST", target)
        connection.getresponse().read()


class Live(Base):
    """The agent logs its secrets aside, and each test passes them on in its own way."""

    def setUp(self):
        super().setUp()
        self.keylog.unlink()
        self.client, server = contexts(keylog=self.folder / "aside.log")
        self.aside = open(self.folder / "aside.log")
        self.addCleanup(self.aside.close)
        self.serve(8443, lambda path: None, server)
        self.agent = self.serve(
            8080, lambda path: post(http.client.HTTPSConnection("127.0.0.1", 8443, context=self.client), path))
        self.process = self.start(PROGRAM, "capture", "-i", "lo", "--port", 8080, "--keylog", self.keylog, "--settle",
                                  "100ms", "-o", self.out, stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing on lo", next(line for line in self.process.stderr if "keeping CAP_" not in line))

    def serve(self, port, act, context=None):
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        server.act = act
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def turn(self, target):
        """Returns the secrets of the call that it caused."""
        post(http.client.HTTPConnection("127.0.0.1", 8080), target)
        return self.aside.read()

    def finish(self):
        self.process.send_signal(signal.SIGINT)
        self.said = self.process.stderr.read()
        self.assertEqual(self.process.wait(30), 0, self.said)
        return {turn["request"]["target"]: ([call["request"]["target"] for call in turn["calls"]], case.get("doubts"))
                for case in read_cases(self.out) for turn in case["turns"]}

    def test_a_late_secret_still_puts_the_call_in_its_case(self):
        secrets = self.turn("/a") + self.turn("/b")
        time.sleep(0.8)
        with open(self.keylog, "w") as log:
            for at in range(0, len(secrets), 150):
                log.write(secrets[at:at + 150])
                log.flush()
                time.sleep(0.01)
        self.assertEqual(self.finish(), {"/a": (["/a"], None), "/b": (["/b"], None)})
        self.assertNotIn(secrets.split()[-1], str(read_records(self.out)) + self.said)

    def test_the_log_is_followed_through_rotation(self):
        def log(file, target):
            file.write(self.turn(target))
            file.flush()
            time.sleep(0.5)  # for a look at the log, before it changes again

        with open(self.keylog, "a") as old:
            log(old, "/first")
            old.truncate(0)
            old.write(self.turn("/truncated") + "#" * 3000 + "\n")  # longer than it was
            log(old, "/appended")
            self.keylog.rename(self.folder / "keys.log.1")
            with open(self.keylog, "a") as new:
                log(new, "/renamed")
            log(old, "/still-in-the-old-file")
        self.assertEqual(self.finish(), {target: ([target], None) for target in [
            "/first", "/truncated", "/appended", "/renamed", "/still-in-the-old-file"]})

    def test_a_secret_that_misses_the_wait_still_opens_the_rest_of_its_connection(self):
        kept = http.client.HTTPSConnection("127.0.0.1", 8443, context=self.client)
        self.addCleanup(kept.close)
        self.agent.act = lambda path: kept.request("POST", path) or kept.getresponse().read()
        secrets = self.turn("/a")
        time.sleep(4)
        self.keylog.write_text(secrets)
        time.sleep(0.5)
        self.turn("/b")
        self.assertEqual(self.finish(), {"/a": ([], ["undecrypted"]), "/b": (["/b"], None)})

    def test_a_secret_that_never_comes_casts_doubt(self):
        self.turn("/a")
        self.assertEqual(self.finish(), {"/a": ([], ["undecrypted"])})
        self.assertIn("tls_no_key", self.said)


if __name__ == "__main__":
    harness.main()
