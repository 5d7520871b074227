"""`understudy capture`, live on loopback beside a real agent, and on files."""
import gzip
import hashlib
import http.client
import json
import os
import signal
import socket
import struct
import subprocess
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness
from harness import PROGRAM, read_cases, read_records, wait_until

AGENT, WORLD = 8080, 9000
EMAIL = "ana.rossi@example.test"
TEXT = f"{EMAIL} ".encode() + "größe 東 🙂 ".encode() * 2000
CODED = {
    "gzip": gzip.compress(TEXT),
    "deflate": zlib.compress(TEXT),
    "zstd": subprocess.run(["zstd", "-c"], input=TEXT, stdout=subprocess.PIPE, check=True).stdout,
    "br": ((len(TEXT) - 1) << 4 | 1 << 20).to_bytes(3, "little") + TEXT + b"\x03",  # RFC 7932: one stored block
    "unheard-of": EMAIL.encode(),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def read_json(self):
        return json.loads(self.rfile.read(int(self.headers["content-length"])))

    def reply(self, body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(200)
        for name, value in {"content_type": "application/json", "content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)


class World(Handler):
    def do_POST(self):
        self.read_json()
        self.reply({"choices": [{"message": {"role": "assistant", "content": "Done."}}]})

    def do_GET(self):
        name = self.path.split("/")[-1]
        if name in CODED:
            self.reply(CODED[name], content_type="text/plain", content_encoding=name)
        elif name == "events":
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: hello\n\n")
            self.rfile.read()
        else:
            self.reply({"order": name, "email": EMAIL})


class Agent(Handler):
    """Asks a model, looks the order up and refunds it. All turns share one connection to the world."""

    def call(self, method, path, body=None):
        headers = {name: self.headers[name] for name in ["traceparent"] if name in self.headers}
        self.server.in_step.wait(20)
        with self.server.lock:
            self.server.world.request(method, path, body and json.dumps(body), headers)
            self.server.world.getresponse().read()

    def do_POST(self):
        asked = self.read_json()
        self.call("POST", "/v1/chat/completions", {"messages": [{"role": "user", "content": asked["order"]}]})
        self.call("GET", f"/orders/{asked['order']}")
        self.call("POST", f"/orders/{asked['order']}/refund", {"amount": 40})
        self.server.in_step.wait(20)
        self.reply({"conversation_id": asked.get("conversation_id", f"talk-{asked['order']}"), "reply": "Done."})


def outline(case):
    """[[(kind, target), ...] for each turn]"""
    return [[(call["kind"], call["request"]["target"]) for call in turn["calls"]] for turn in case["turns"]]


def calls_for(order):
    return [("model", "/v1/chat/completions"), ("read", f"/orders/{order}"), ("write", f"/orders/{order}/refund")]


class Live(harness.Scratch):
    def serve(self, handler, port, host="127.0.0.1"):
        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        server = Server((host, port), handler)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def serve_agent(self, host="127.0.0.1", turns_at_once=1):
        self.serve(World, WORLD, host)
        agent = self.serve(Agent, AGENT, host)
        agent.world = http.client.HTTPConnection(host, WORLD)
        self.addCleanup(agent.world.close)
        agent.lock, agent.in_step = threading.Lock(), threading.Barrier(turns_at_once)

    def capture(self, *options, interface="lo"):
        self.out = self.folder / "out.jsonl.zst"
        self.process = self.start(PROGRAM, "capture", "-i", interface, *options, "-o", self.out,
                                  stderr=subprocess.PIPE, text=True)
        self.assertIn(f"capturing on {interface}", self.process.stderr.readline())

    def finish(self, how=signal.SIGINT, status=0):
        self.process.send_signal(how)
        said = self.process.stderr.read()
        self.assertEqual(self.process.wait(30), status, said)
        return said

    def curl(self, url, *options):
        return self.start("curl", "-sSfg", "--noproxy", "*", "-o", os.devnull, *options, url)

    def say(self, body, trace=None, host="127.0.0.1"):
        header = ["-H", f"traceparent: 00-{trace:032x}-{trace:016x}-01"] if trace else []
        return self.curl(f"http://{host}:{AGENT}/chat", "-H", "content-type: application/json", *header,
                         "-H", "authorization: Bearer tok-5f1c9a7e3b2d48c6", "-d", json.dumps(body))

    def test_a_conversation_is_one_redacted_case(self):
        self.serve_agent()
        self.capture("--port", AGENT)
        self.assertEqual(self.say({"order": "7", "message": f"I am {EMAIL}"}).wait(), 0)
        self.assertEqual(self.say({"order": "8", "conversation_id": "talk-7"}).wait(), 0)
        said = self.finish()
        [case] = read_cases(self.out)
        self.assertEqual(outline(case), [calls_for(7), calls_for(8)])
        self.assertNotIn("doubts", case)
        self.assertIn("1 case: 2 turns and 6 calls", said)
        self.assertNotIn("hint", said)
        self.assertTrue(read_records(self.out)[0]["redacted"])
        for secret in [EMAIL, "5f1c9a7e3b2d48c6"]:
            self.assertNotIn(secret, harness.fixture_text(self.out) + said)

    def overlap(self, traces, **options):
        self.serve_agent("::1", turns_at_once=2)
        self.capture("--port", AGENT, "--no-redact", **options)
        customers = [self.say({"order": order}, trace, "[::1]") for order, trace in zip("12", traces)]
        self.assertEqual([customer.wait() for customer in customers], [0, 0])
        said = self.finish(signal.SIGTERM)
        return sorted(read_cases(self.out), key=lambda case: case["turns"][0]["request"]["body"]), said

    def test_overlapping_turns_keep_their_own_calls_by_trace(self):
        cases, _ = self.overlap([1, 2], interface="any")
        self.assertEqual([outline(case) for case in cases], [[calls_for(1)], [calls_for(2)]])
        for order, case in zip("12", cases):
            self.assertIn(f'"content": "{order}"', case["turns"][0]["calls"][0]["request"]["body"])
            self.assertNotIn("doubts", case)

    def test_overlapping_turns_without_a_trace_keep_their_own_calls_by_content(self):
        cases, _ = self.overlap([None, None])
        self.assertEqual([outline(case) for case in cases], [[calls_for(1)], [calls_for(2)]])
        for order, case in zip("12", cases):
            calls = case["turns"][0]["calls"]
            self.assertIn(f'"content": "{order}"', calls[0]["request"]["body"])
            self.assertEqual([call["placed"] for call in calls], ["content"] * 3)
            self.assertNotIn("doubts", case)

    def test_a_settled_case_reaches_the_disk_while_a_stream_stays_open(self):
        self.serve_agent()
        self.capture("--port", AGENT, "--settle", "500ms")
        stream = socket.create_connection(("127.0.0.1", WORLD))
        self.addCleanup(stream.close)
        stream.sendall(b"GET /events HTTP/1.1\r\nhost: tools.test\r\n\r\n")
        stream.recv(1000)
        self.say({"order": "7"}).wait()
        unpack = ["zstd", "-dcq", self.out]
        wait_until(lambda: b'"case"' in subprocess.run(unpack, capture_output=True).stdout, "a case on disk")
        self.finish()
        case, strays = read_cases(self.out)
        self.assertEqual(outline(case), [calls_for(7)])
        [turn] = strays["turns"]
        self.assertIsNone(turn["request"])
        self.assertEqual(turn["calls"][0]["response"]["body"], "data: hello\n\n")
        self.assertTrue(turn["calls"][0]["response"]["unfinished"])

    def test_codings_are_undone_and_an_unknown_one_is_withheld(self):
        self.serve(World, WORLD)
        self.capture("--no-redact")
        for coding in CODED:
            self.assertEqual(self.curl(f"http://127.0.0.1:{WORLD}/{coding}").wait(), 0)
        said = self.finish()
        *known, unknown = [case["turns"][0]["response"] for case in read_cases(self.out)]
        self.assertEqual([response["body"].encode() == TEXT for response in known], [True] * 4)
        self.assertEqual((unknown["omitted"], unknown.get("body", "")), ("undecodable", ""))
        self.assertIn("bodies_undecodable", said)
        self.assertIn("not redacted", said)

    def test_every_coding_gives_the_same_redacted_content(self):
        self.serve(World, WORLD)
        self.capture()
        for coding in CODED:
            self.assertEqual(self.curl(f"http://127.0.0.1:{WORLD}/{coding}").wait(), 0)
        self.finish()
        *known, unknown = [case["turns"][0]["response"].get("body", "") for case in read_cases(self.out)]
        self.assertEqual([body.partition(" ")[2] for body in known], [TEXT.decode().partition(" ")[2]] * 4)
        self.assertEqual(unknown, "")
        self.assertNotIn("rossi", harness.fixture_text(self.out))

    def test_a_large_request_in_offloaded_packets_is_whole(self):
        self.serve(World, WORLD)
        self.capture("--no-redact")
        asked = json.dumps({"messages": [{"role": "user", "content": os.urandom(150_000).hex()}]})
        (self.folder / "asked").write_text(asked)
        self.assertEqual(self.curl(f"http://127.0.0.1:{WORLD}/v1/chat/completions", "-d", "@asked").wait(), 0)
        self.finish()
        [case] = read_cases(self.out)
        self.assertTrue(case["turns"][0]["request"]["body"] == asked)

    def test_the_wrong_port_is_told_the_right_one(self):
        self.serve_agent()
        self.capture("--port", 8081, "--settle", "0")
        self.say({"order": "7"}).wait()
        self.assertRegex(self.finish(status=2), "no HTTP request to port 8081 on lo\n.*ports 8080, 9000")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_no_core_dump_can_be_made(self):
        self.capture()
        self.assertRegex(Path(f"/proc/{self.process.pid}/limits").read_text(), r"core file size +0 +0 ")
        self.assertIn("there were no packets", self.finish(status=2))

    def test_a_missing_interface(self):
        said = self.understudy("capture", "-i", "eth9", "-o", "out", status=2).stderr
        self.assertRegex(said, "eth9: there is no such interface\n.*any, lo")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_missing_privilege(self):
        done = subprocess.run(["unshare", "--user", PROGRAM, "capture", "-i", "lo", "-o", self.folder / "out"],
                              env=self.env, capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertIn("CAP_NET_RAW", done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class Pcap:
    """A capture file of raw IPv4 packets between 10.0.0.x hosts, a tenth of a millisecond apart."""

    def __init__(self):
        self.parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 101)]
        self.microseconds = 1_700_000_000 * 10**6
        self.sent = {}

    def send(self, source, target, data, lost=False):
        sequence, acknowledged = self.sent.get((source, target), 1), self.sent.get((target, source), 1)
        self.sent[source, target] = sequence + len(data)
        self.microseconds += 100
        packet = struct.pack(">BBHIBBH8BHHIIBBHI", 0x45, 0, 40 + len(data), 0, 64, 6, 0, 10, 0, 0, source[0],
                             10, 0, 0, target[0], source[1], target[1], sequence, acknowledged, 0x50, 0x18, 65535, 0)
        if not lost:
            self.parts += [struct.pack("<IIII", *divmod(self.microseconds, 10**6), *[40 + len(data)] * 2), packet, data]

    def ask(self, client, server, target, body=b"", lost=False):
        head = f"POST {target} HTTP/1.1\r\nhost: any.test\r\ncontent-length: {len(body)}\r\n\r\n"
        self.send(client, server, head.encode() + body, lost)

    def answer(self, client, server, body=b""):
        self.send(server, client, b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))

    def turn(self, conversation, during=lambda: None):
        self.ask((2, 40000), (1, AGENT), "/chat", json.dumps({"session_id": conversation}).encode())
        during()
        self.answer((2, 40000), (1, AGENT))

    def refund(self, lost=False):
        self.ask((1, 40001), (9, 80), "/refunds", lost=lost)
        self.answer((1, 40001), (9, 80))

    def tls(self, client, server):
        hello = b"\x03\x03" + bytes(32) + b"\x00\x00\x02\x13\x01\x01\x00"
        self.send(client, server, b"\x16\x03\x01" + struct.pack(">HI", len(hello) + 4, 1 << 24 | len(hello)) + hello)
        self.send(server, client, b"\x17\x03\x03\x00\x20" + bytes(32))

    def bytes(self):
        return b"".join(self.parts)


class Files(harness.Scratch):
    def setUp(self):
        super().setUp()
        self.pcap, self.out = Pcap(), self.folder / "out.jsonl.zst"

    def capture(self, *options, content=None, status=0):
        (self.folder / "in.pcap").write_bytes(self.pcap.bytes() if content is None else content)
        return self.understudy("capture", "-r", "in.pcap", *options, "-o", self.out, status=status).stderr

    def test_settling_goes_by_packet_time(self):
        self.pcap.turn("a")
        self.pcap.microseconds += 200 * 10**6
        self.pcap.turn("a")
        self.capture("--port", AGENT)
        [whole] = read_cases(self.out)
        self.capture("--port", AGENT, "--settle", "1m", "--force")
        self.assertEqual([(case["id"], case.get("doubts")) for case in read_cases(self.out)],
                         [(whole["id"], None), (whole["id"], ["missing-beginning"])])

    def test_a_file_and_a_pipe_give_the_same_fixture_and_another_key_other_ids(self):
        for conversation in ["a", "b", None, "a", None]:
            self.pcap.turn(conversation, self.pcap.refund)
        self.capture("--port", AGENT)
        self.understudy("capture", "-r", "-", "--port", AGENT, "-o", "piped", input=self.pcap.bytes(), text=False)
        cases = read_cases(self.out)
        self.assertEqual(read_cases(self.folder / "piped"), cases)
        (self.folder / "key").write_text(hashlib.sha256(b"another").hexdigest())
        self.capture("--port", AGENT, "--key-file", "key", "--force")
        self.assertEqual(len({case["id"] for case in cases + read_cases(self.out)}), 8)

    def test_losses_mark_the_cases_they_touch(self):
        self.pcap.turn("whole", self.pcap.refund)
        self.pcap.turn("holed", lambda: (self.pcap.refund(), self.pcap.refund(lost=True)))
        self.pcap.microseconds += 10 * 10**6
        self.pcap.turn("sealed", lambda: self.pcap.tls((1, 40002), (9, 443)))
        self.pcap.turn("apart", lambda: self.pcap.tls((5, 40002), (1, 443)))
        said = self.capture("--port", AGENT)
        self.assertEqual([case.get("doubts") for case in read_cases(self.out)], [None, ["gap"], ["undecrypted"], None])
        account = next(record for record in read_records(self.out) if record.get("stage") == "capture")
        for name in ["tcp_gap", "case_with_gap", "tls_handshake_missed", "case_with_undecrypted_call"]:
            self.assertRegex(said, rf"\({name}\)\n +hint: ")
            self.assertGreater(account["counters"][name], 0)

    def test_small_exchanges_on_one_connection_do_not_pile_up(self):
        for _ in range(5000):
            self.pcap.turn(None)
        said = self.capture("--port", AGENT, "--max-memory", "2M", "--no-redact")
        self.assertNotIn("hint", said)
        self.assertEqual(len({case["id"] for case in read_cases(self.out)}), 5000)

    def test_a_truncated_file_keeps_what_was_readable(self):
        self.pcap.turn("a", self.pcap.refund)
        self.pcap.turn("b")
        said = self.capture("--port", AGENT, content=self.pcap.bytes()[:-10], status=2)
        self.assertRegex(said, "wrote .*\n.*in.pcap is truncated")
        whole, cut = read_cases(self.out)
        self.assertEqual((outline(whole), whole.get("doubts")), ([[("write", "/refunds")]], None))
        self.assertEqual((cut["turns"][0]["response"], cut["doubts"]), (None, ["gap"]))

    def test_files_with_nothing_to_keep_leave_no_output(self):
        self.pcap.tls((2, 40000), (1, 8443))
        for content, options, message in [
            (b"not a capture, though long enough to be one\n", [], "in.pcap is not a pcap"),
            (b"", [], "in.pcap is empty"),
            (Pcap().bytes(), [], "there were no packets"),
            (None, [], "only TLS, on port 8443"),
            (None, ["--port", 8443], "port 8443 in in.pcap is TLS"),
        ]:
            self.assertIn(message, self.capture(*options, content=content, status=2))
            self.assertFalse(self.out.exists(), message)

    def test_an_existing_output_survives_all_but_a_forced_success(self):
        self.pcap.turn("a")
        self.out.write_text("precious")
        self.assertIn("--force", self.capture(status=2))
        self.assertIn("HTTP was seen on port 8080", self.capture("--port", 80, "--force", status=2))
        self.assertEqual(self.out.read_text(), "precious")
        self.understudy("capture", "-r", "in.pcap", "-o", "in.pcap", "--force", status=2)
        self.assertEqual((self.folder / "in.pcap").read_bytes(), self.pcap.bytes())

    def test_wrong_usage(self):
        for options, message in [
            (["-o", "out"], "no source of traffic"),
            (["-i", "lo", "-r", "in.pcap", "-o", "out"], "both -i and -r"),
            (["-r", "absent.pcap", "-o", "out"], "cannot open absent.pcap"),
            (["-r", "in.pcap"], "no output"),
            (["-r", "in.pcap", "--max-memory", "0", "-o", "out"], "no room"),
        ]:
            self.assertIn(message, self.understudy("capture", *options, status=2).stderr)


if __name__ == "__main__":
    harness.main()
