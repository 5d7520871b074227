"""The same real conversation must come out of every link, tunnel and kind of file."""
import gzip
import http.client
import json
import lzma
import random
import signal
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from struct import pack

import harness
from harness import PROGRAM, read_cases, read_records, wait_until
from wrapping import (COOKED, COOKED_V2, ETHERNET, NFLOG, RAW, Section, ethernet, fragments, gre, ipv4, ipv6, mpls,
                      nflog, pcap, udp, vxlan)

PORT, START_NS = 8080, 1_700_000_000 * 10**9
BODIES = [json.dumps({"session_id": "s", "text": random.Random(n).randbytes(2000).hex()}) for n in range(3)]


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))


def converse():
    client = http.client.HTTPConnection("127.0.0.1", PORT)
    for body in BODIES:
        client.request("POST", "/chat", body, {"content-type": "application/json"})
        client.getresponse().read()
    client.close()


def record():
    """The IP packets of a conversation on loopback, a millisecond apart."""
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as tap:
        tap.bind(("lo", 0x0800))
        tap.settimeout(20)
        converse()
        packets = []
        while sum(packet[33] & 1 for packet in packets) < 2:  # both FINs
            packets.append(tap.recv(65536))
    return [(START_NS + n * 10**6, packet) for n, packet in enumerate(packets)]


def translated(packet, client, server):
    """As a router with NAT forwards it."""
    ends = bytes([10, 0, 0, client]), bytes([10, 0, 0, server])
    source, target = ends if packet[22:24] == pack(">H", PORT) else ends[::-1]
    return packet[:8] + bytes([packet[8] - (client + server > 3)]) + packet[9:12] + source + target + packet[20:]


WRAPPINGS = {
    "vlans": (ETHERNET, lambda p: ethernet(pack(">HHHH", 1, 0x8100, 2, 0x0800) + p, 0x88A8)),
    "mpls": (ETHERNET, mpls),
    "pseudowire": (ETHERNET, lambda p: mpls(bytes(4) + ethernet(p))),
    "pseudowire without a control word": (ETHERNET, lambda p: mpls(ethernet(p))),
    "pseudowire to a MAC that looks like IP": (ETHERNET, lambda p: mpls(ethernet(p, macs=b"\x45" * 12))),
    "pppoe": (ETHERNET, lambda p: ethernet(pack(">HHHH", 0x1100, 1, len(p) + 2, 0x21) + p, 0x8864)),
    "ppp": (9, lambda p: b"\xff\x03\x21" + p),
    "nflog, little-endian": (NFLOG, lambda p: nflog(p, "<")),
    "nflog, big-endian": (NFLOG, lambda p: nflog(p, ">")),
    "vxlan": (RAW, lambda p: ipv4(17, vxlan(p))),
    "vxlan-gpe": (RAW, lambda p: ipv6(17, udp(4790, pack(">II", 0x0C000001, 0) + p))),
    "geneve with options": (RAW, lambda p: ipv4(17, udp(6081, pack(">BBH12x", 2, 0, 0x0800) + p))),
    "gre": (RAW, lambda p: ipv4(47, gre(0x0800, p, 0xB000))),
    "gre in udp": (RAW, lambda p: ipv4(17, udp(4754, gre(0x0800, p)))),
    "gre with ethernet": (RAW, lambda p: ipv6(47, gre(0x6558, ethernet(p), 0x2000))),
    "erspan I": (RAW, lambda p: ipv4(47, gre(0x88BE, ethernet(p)))),
    "erspan II": (RAW, lambda p: ipv4(47, gre(0x88BE, pack(">I4x", 1 << 28) + ethernet(p), 0x1000))),
    "erspan III": (RAW, lambda p: ipv4(47, gre(0x22EB, pack(">III8x", 2 << 28, 0, 1) + ethernet(p), 0x1000))),
    "ip in ip in vxlan": (RAW, lambda p: ipv4(17, vxlan(ipv4(41, ipv6(4, p))))),
}


class Links(harness.Scratch):
    @classmethod
    def setUpClass(cls):
        server = ThreadingHTTPServer(("", PORT), Echo)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        cls.addClassCleanup(server.server_close)
        cls.addClassCleanup(server.shutdown)
        cls.packets = record()

    def setUp(self):
        super().setUp()
        self.out = self.folder / "out.jsonl.zst"

    def read(self, *options, status=0):
        return self.understudy("capture", *options, "--port", PORT, "--no-redact", "--force", "-o", self.out,
                               status=status).stderr

    def read_bytes(self, content, *options, status=0):
        (self.folder / "in").write_bytes(content)
        return self.read("-r", "in", *options, status=status)

    def assert_whole(self, **counters):
        [case] = read_cases(self.out)
        self.assertEqual([(turn["request"]["body"], turn["response"]["body"]) for turn in case["turns"]],
                         list(zip(BODIES, BODIES)))
        counted = self.counters()
        counters = {"connections": 1, "exchanges": 3, "tcp_gap": 0, "fragments_incomplete": 0, **counters}
        self.assertEqual({name: counted.get(name, 0) for name in counters}, counters)
        return case

    def counters(self):
        return next(record["counters"] for record in read_records(self.out) if record.get("stage") == "capture")

    def test_every_link_and_tunnel(self):
        for name, (link, wrap) in WRAPPINGS.items():
            with self.subTest(name):
                self.read_bytes(pcap(link, [(ns, wrap(packet)) for ns, packet in self.packets]))
                self.assert_whole()

    def test_what_cannot_be_opened_is_named(self):
        deep = self.packets[0][1]
        for _ in range(40):
            deep = ipv4(4, deep)
        others = [deep, ipv4(17, udp(443, b"\x40" * 30)), ipv4(17, udp(53, b"x")), ipv4(6, bytes(8), 1, 1 << 13)]
        said = self.read_bytes(pcap(RAW, [(START_NS, packet) for packet in others] + self.packets))
        self.assert_whole(packets_tunnelled=1, packets_quic=1, packets_udp=1, fragments_incomplete=1)
        self.assertIn("HTTP/3", said)

    def test_quic_from_the_agent_casts_doubt_on_its_case(self):
        self.read_bytes(pcap(RAW, self.packets))
        self.assertNotIn("doubts", self.assert_whole())
        quic = ipv4(17, udp(443, b"\x40" * 30))
        quic = quic[:12] + bytes([127, 0, 0, 1]) + quic[16:]
        self.read_bytes(pcap(RAW, [(ns, packet) for ns, real in self.packets for packet in [real, quic]]))
        self.assertIn("doubts", self.assert_whole())

    def test_fragments_shuffled_or_repeated_or_all_under_one_id(self):
        for version in [4, 6]:
            packets = []
            for ident, (ns, packet) in enumerate(self.packets):
                pieces = list(fragments(version, 17, vxlan(packet), ident)) * 2
                random.Random(ident).shuffle(pieces)
                packets += [(ns, piece) for piece in pieces]
            self.read_bytes(pcap(RAW, packets))
            self.assert_whole()
        self.read_bytes(pcap(RAW, [(ns, piece) for ns, p in self.packets for piece in fragments(4, 17, vxlan(p), 7)]))
        self.assert_whole()

    def test_every_packet_on_two_interfaces(self):
        for skew_ms in [0, 3, 5000]:
            copies = [(ns + skew_ms * 10**6, packet) for ns, packet in self.packets]
            self.read_bytes(pcap(RAW, sorted(self.packets + copies, key=lambda pair: pair[0])))
            self.assert_whole()

    def test_a_connection_on_both_sides_of_nat(self):
        for after in [(7, 2), (1, 8), (7, 8)]:
            self.read_bytes(pcap(RAW, [(ns, translated(packet, *ends)) for ns, packet in self.packets
                                       for ends in [(1, 2), after]]))
            self.assert_whole(connections_translated=1)

    def test_a_port_pair_used_again_with_the_same_sequence_numbers(self):
        again = [(ns + 10**9, packet.replace(b"POST /chat", b"POST /talk")) for ns, packet in self.packets]
        self.read_bytes(pcap(RAW, self.packets + again))
        self.assertEqual([turn["request"]["target"] for case in read_cases(self.out) for turn in case["turns"]],
                         ["/chat"] * 3 + ["/talk"] * 3)

    def test_every_form_of_file_gives_the_same_case_and_times(self):
        plain = pcap(RAW, self.packets)
        self.read_bytes(plain)
        expected = self.assert_whole()
        sections = Section("<"), Section(">")
        sections[0].interface(ETHERNET, 9)
        sections[0].interface(COOKED, 0x80 | 30)
        sections[0].block(0xBAD, "I", 1)
        sections[1].interface(COOKED_V2, 3, offset=1_600_000_000)
        for n, (ns, packet) in enumerate(self.packets[:6]):
            sections[0].packet(n % 2, ns, bytes(2 * (n % 2)) + ethernet(packet))
        for ns, packet in self.packets[6:]:
            sections[1].packet(0, ns, b"\x08\0" + bytes(18) + packet)

        def zstd(content):
            return subprocess.run(["zstd", "-c"], input=content, stdout=subprocess.PIPE, check=True).stdout

        forms = [pcap(RAW, self.packets, ">", 10**9), sections[0].bytes + sections[1].bytes]
        forms += [compress(plain[:5000]) + compress(plain[5000:]) for compress in [gzip.compress, lzma.compress, zstd]]
        for n, content in enumerate(forms):
            with self.subTest(n):
                self.read_bytes(content)
                self.assertEqual(self.assert_whole(), expected)

    def test_simple_packet_blocks(self):
        section = Section("<")
        section.interface(RAW)
        for _, packet in self.packets:
            section.block(3, "I", len(packet), data=packet)
        self.read_bytes(section.bytes)
        self.assert_whole()

    def test_damaged_compression_keeps_what_came_before(self):
        packed = gzip.compress(pcap(RAW, self.packets))
        for content, cause in [(packed[:-4], "gzip data is truncated"), (packed[:-8] + bytes(8), "is damaged")]:
            self.assertIn(cause, self.read_bytes(content, status=2))
            self.assert_whole()

    def test_a_series_goes_by_time_and_not_by_name(self):
        series = self.folder / "series"
        series.mkdir()
        (series / "c").write_bytes(pcap(RAW, self.packets[:4]))
        (series / "a").write_bytes(gzip.compress(pcap(RAW, self.packets[4::2])))
        (series / "b").write_bytes(pcap(ETHERNET, [(ns, ethernet(packet)) for ns, packet in self.packets[5::2]]))
        (series / "just-begun").touch()
        (series / "notes").write_text("taken on Tuesday")
        self.read_bytes(pcap(RAW, self.packets))
        expected = self.assert_whole()
        for words in ["-r series/a series/b series/c", "-r series/b -r series/c -r series/a", "-r series"]:
            self.read(*words.split())
            self.assertEqual(self.assert_whole(files_skipped=int(words == "-r series")), expected)
        self.assertIn("series/notes is not a pcap", self.read("-r", "series/a", "series/notes", status=2))
        self.assertIn("cannot be one of several", self.read("-r", "series/a", "-r", "-", status=2))
        before = (series / "b").read_bytes()
        self.understudy("capture", "-r", "series/a", "series/b", "--force", "-o", "series/b", status=2)
        self.assertEqual((series / "b").read_bytes(), before)
        (series / "c").write_bytes(pcap(RAW, self.packets[:4]) + b"\0")
        self.assertIn("series/c is truncated", self.read("-r", "series", status=2))
        self.assert_whole()

    def test_a_case_settles_while_its_pipe_is_idle(self):
        process = self.start(PROGRAM, "capture", "-r", "-", "--port", PORT, "--settle", "100ms", "--no-redact",
                             "-o", self.out, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        process.stdin.write(gzip.compress(pcap(RAW, self.packets)))
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_size > 2000 for path in self.folder.iterdir()), "the case")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(30), 0)
        self.assert_whole()

    def test_a_filter_on_files(self):
        for link, wrap in [(ETHERNET, ethernet), (NFLOG, lambda p: nflog(p, "<")), (0, lambda p: b"\0\0\0\2" + p)]:
            content = pcap(link, [(ns, wrap(p)) for ns, p in [(START_NS, ipv4(17, udp(53, b"x")))] + self.packets])
            self.read_bytes(content, "--filter", f"tcp port {PORT}")
            self.assert_whole(packets_filtered=1, packets_udp=0)
        self.assertIn("cannot use the filter 'tcp prot 80'",
                      self.read_bytes(content, "--filter", "tcp prot 80", status=2))

    def test_a_filter_that_lets_no_call_through_casts_doubt(self):
        content = pcap(ETHERNET, [(ns, ethernet(p)) for ns, p in self.packets])
        self.assertIn("--filter has let no call through", self.read_bytes(content, "--filter", f"port {PORT}"))
        self.assertIn("filtered", self.assert_whole(case_behind_packet_filter=1, packet_filters=1)["doubts"])

    def test_a_filter_on_an_interface(self):
        self.assertIn("cannot use the filter", self.read("-i", "lo", "--filter", "port", status=2))
        process = self.start(PROGRAM, "capture", "-i", "any", "--filter", "tcp", "--port", PORT, "--no-redact",
                             "-o", self.out, stderr=subprocess.PIPE, text=True)
        self.assertTrue(any("capturing on" in line for line in process.stderr))
        with socket.socket(type=socket.SOCK_DGRAM) as other:
            other.bind(("127.0.0.1", 0))
            other.sendto(b"x", other.getsockname())
        converse()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(30), 0)
        self.assert_whole(packets_udp=0)

    def test_a_real_vxlan_device_whose_packets_are_fragmented_and_seen_twice(self):
        peer = self.start("unshare", "--net", "sh", "-c", "echo; exec cat", stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE)
        peer.stdout.readline()
        inside = ["nsenter", "--net", "--target", str(peer.pid)]
        subprocess.run(f"ip link add under type veth peer name under netns {peer.pid}".split(), check=True)
        for prefix, own, other in [([], 1, 2), (inside, 2, 1)]:
            script = f"""addr add 192.0.2.{own}/24 dev under
                link set under mtu 600 up
                link add over mtu 1500 type vxlan id 7 remote 192.0.2.{other} dstport 4789
                addr add 10.0.0.{own}/24 dev over
                link set over up
                """
            if subprocess.run([*prefix, "ip", "-batch", "-"], input=script, text=True).returncode:
                self.skipTest("this kernel has no VXLAN")
        self.addCleanup(subprocess.run, "ip link del over".split())
        for interface in ["under", "any"]:
            process = self.start(PROGRAM, "capture", "-i", interface, "--port", PORT, "--no-redact", "--force",
                                 "-o", self.out, stderr=subprocess.PIPE, text=True)
            self.assertTrue(any("capturing on" in line for line in process.stderr))
            requests = [word for body in BODIES for word in ["--next", "-sSf", "--noproxy", "*", "--max-time", "20",
                        "-H", "content-type: application/json", "-d", body, f"http://10.0.0.1:{PORT}/chat"]]
            subprocess.run([*inside, "curl", *requests[1:]], check=True, stdout=subprocess.DEVNULL)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(30), 0)
            self.assert_whole()
            self.assertGreater(self.counters()["packets_fragmented"], 0)


if __name__ == "__main__":
    harness.main()
