"""HAR, GoReplay files, copies from a proxy, and the account that a capture keeps."""
import base64
import gzip
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import harness

SEPARATOR = "\n🐵🙈🙉\n".encode()
EPOCH = 1769851800  # 2026-01-31T09:30:00Z
AGENT = ["/usr/bin/python3", "agent.py", 8080]
NGINX = """
daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:8080; return 200 "production"; }
    server {
        listen 127.0.0.1:8000;
        location / { mirror /understudy; proxy_pass http://127.0.0.1:8080; }
        location = /understudy {
            internal;
            proxy_pass http://127.0.0.1:9000$request_uri;
            proxy_set_header Host $http_host;
        }
    }
}
"""


def pairs(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]


def entry(second, url, post=None, content=None, status=200, ms=100, headers=None, **more):
    request = {"method": "POST" if post else "GET", "url": url, "headers": pairs(headers or {})}
    return {"startedDateTime": f"2026-01-31T10:30:{second:06.3f}+01:00", "time": ms,
            "request": {**request, "postData": post} if post else request,
            "response": {"status": status, "headers": [], "content": content or {"size": 0}}, **more}


def as_json(value):
    return {"mimeType": "application/json", "text": json.dumps(value)}


def har(entries):
    return json.dumps({"log": {"version": "1.2", "pages": [{"title": "} entries ["}], "entries": entries}}, indent=1)


def refund_turn(second):
    """The calls come first, as a proxy that writes in order of completion has them."""
    return [entry(second + 0.1, "http://shop.test/orders/7", content=as_json({"total": 40, "email": "ana@mail.test"})),
            entry(second + 0.3, "http://shop.test/refunds", as_json({"order": 7, "amount": 40}), as_json({})),
            entry(second, "http://agent.test:8080/chat", as_json({"message": "refund"}), as_json({}), ms=900)]


def gor(kind, name, second, message):
    return f"{kind} {name} {(EPOCH + second) * 10**9} 1000\n".encode() + message + SEPARATOR


class Sources(harness.Scratch):
    def read(self, content, *options, status=0, name="in"):
        if content is not None:
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.understudy("capture", "-r", name, *options, "--force", "-o", "out", status=status).stderr

    def cases(self, name="out"):
        return harness.read_cases(self.folder / name)

    def turns(self):
        turns = [turn for case in self.cases() for turn in case["turns"]]
        return sorted(turns, key=lambda turn: turn["request"]["started"])

    def account(self, name="out"):
        return next(record for record in harness.read_records(self.folder / name) if record.get("stage") == "capture")

    def assert_counts(self, **expected):
        counters = self.account()["counters"]
        self.assertEqual({name: counters[name] for name in expected}, expected)

    def listen(self, command, *options):
        process = self.start(harness.PROGRAM, command, *options, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                             text=True)
        return process, process.stderr.readline()

    def finish(self, process, status=0):
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
        self.assertEqual(process.returncode, status, err)
        return out + err


class Har(Sources):
    def test_calls_find_their_turns_in_any_order_and_are_redacted(self):
        self.read("\ufeff" + har(refund_turn(20) + refund_turn(10)).replace("\n", "\r\n"), "--port", 8080)
        for turn in self.turns():
            self.assertEqual([call["kind"] for call in turn["calls"]], ["read", "write"])
        self.assertEqual([case.get("doubts") for case in self.cases()], [None, None])
        self.assertNotIn("ana@mail.test", harness.fixture_text(self.folder / "out"))

    def test_the_habits_of_exporters(self):
        form = {"mimeType": "application/x-www-form-urlencoded", "params": pairs({"a": "x y&", "b": "c%40d"})}
        self.read(har([
            entry(1, "https://a.test/p?q=1#top", content={"text": "/wA=", "encoding": "base64"},
                  headers={":authority": "a.test", "accept": "one\ntwo"}),
            entry(2, "https://a.test/form", form, {"size": 9, "comment": "not included"}),
            entry(3, "https://a.test/upload", {"mimeType": "multipart/form-data", "params": pairs({"f": ""})},
                  status=0),
            entry(4, "https://a.test/cached", content={"size": 3, "text": "old"}, status=304),
            entry(5, "https://a.test/broken", content={"text": "*", "encoding": "base64"}),
            entry(6, "data:text/plain,hi"),
        ]), "--no-redact")
        binary, posted, upload, cached, broken = self.turns()
        self.assertEqual([binary["request"][key] for key in ("scheme", "host", "target", "headers")],
                         ["https", "a.test", "/p?q=1", [["accept", "one"], ["accept", "two"]]])
        self.assertEqual(binary["response"]["body_base64"], "/wA=")
        self.assertEqual(posted["request"]["body"], "a=x+y%26&b=c%40d")
        self.assertEqual(posted["response"]["omitted"], "not-exported")
        self.assertEqual((upload["request"]["omitted"], upload["response"]), ("not-exported", None))
        self.assertEqual(cached["response"]["body"], "")
        self.assertEqual(broken["response"]["omitted"], "undecodable")
        self.assert_counts(entries=6, entries_not_http=1, exchanges_kept=5, bodies_not_exported=2,
                           bodies_undecodable=1, requests_unanswered=1, case_without_baseline=5)

    def test_damage_is_located_and_the_turn_that_it_may_have_robbed_is_doubted(self):
        read, write, turn = refund_turn(20)
        whole = har([*refund_turn(10), turn, read, write])
        line = whole[:whole.rindex('{\n    "startedDateTime"')].count("\n") + 1
        for text, message in [(whole[:-200], "in the middle of entry 6"),
                              (whole.replace("10:30:20.300", "soon"), f"in: entry 6, which starts on line {line}:")]:
            self.assertIn(message, self.read(text, "--port", 8080, status=2))
            self.assertEqual([case.get("doubts") for case in self.cases()], [None, ["gap"]])

    def test_a_wrong_port_or_file_is_explained(self):
        self.assertIn("HTTP was seen on ports 80, 8080", self.read(har(refund_turn(1)), "--port", 81, status=2))
        self.assertIn("log.entries", self.read('{"log": {}}', status=2))

    def test_an_export_reads_back(self):
        talk = [{"type": "send", "time": EPOCH + 30.5, "opcode": 1, "data": "hi"},
                {"type": "receive", "time": EPOCH + 31, "opcode": 2, "data": "/wA="},
                {"type": "send", "time": EPOCH + 32, "opcode": 1, "data": "bye"}]
        self.read(har([*refund_turn(10),
                       entry(20, "http://agent.test:8080/a", {"text": "/wA=", "encoding": "base64"}, {"size": 5}),
                       entry(30, "ws://agent.test:8080/talk", status=101, _webSocketMessages=talk)]),
                  "--port", 8080, "--no-redact")
        before = self.turns()
        self.assertEqual(before[2]["request"]["cues"], [[0, 500, 0], [1, 1500, 1]])
        text = self.understudy("show", "out", "--format", "har").stdout
        log = json.loads(text)["log"]
        self.assertEqual({item["pageref"] for item in log["entries"]}, {page["id"] for page in log["pages"]})
        self.assertEqual(log["entries"][-1]["_webSocketMessages"], talk)
        for item in log["entries"]:
            self.assertEqual(item["time"], sum(item["timings"].values()))
            shared = {"httpVersion", "cookies", "headers", "headersSize", "bodySize"}
            self.assertLessEqual(shared | {"method", "url", "queryString"}, set(item["request"]))
            self.assertLessEqual(shared | {"status", "statusText", "content", "redirectURL"}, set(item["response"]))
        self.read(text, "--port", 1, "--no-redact")
        self.assertEqual(self.turns(), before)
        nothing = self.understudy("show", "out", "--format", "har", "--text", "no such text").stdout
        self.assertEqual(json.loads(nothing)["log"]["entries"], [])


class Threads(Sources):
    def test_the_file_and_the_summary_are_the_same_for_any_number(self):
        entries = [entry(n / 20, f"http://agent.test:8080/chat/{n}", as_json({"email": f"ana{n}@mail.test"}),
                         as_json({"note": "Call Ana Ruiz back. " * (n % 40 == 0) * 400}), ms=1) for n in range(600)]
        results = set()
        for threads in 1, 2, 5:
            summary = self.read(har(entries), "--port", 8080, "--threads", threads)
            results.add((summary, (self.folder / "out").read_bytes()))
        self.assertEqual(len(results), 1)
        self.assertEqual([turn["request"]["target"] for turn in self.turns()], [f"/chat/{n}" for n in range(600)])
        self.assertNotIn("ana7@", harness.fixture_text(self.folder / "out"))

    def test_a_wrong_number_is_refused(self):
        for threads in 0, 65:
            self.assertIn("from 1 to 64", self.read(har(refund_turn(1)), "--threads", threads, status=2))


class GoReplay(Sources):
    def test_halves_pair_by_id_across_a_compressed_series(self):
        turn, body = "c3501f907f000001000000aa", gzip.compress(b"hello")
        (self.folder / "series").mkdir()
        (self.folder / "series/r_2.gor.gz").write_bytes(gzip.compress(
            gor(2, "head", 2, b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n")
            + gor(1, "head", 1, b"HEAD /a HTTP/1.1\r\nHost: agent.test:8080\r\n\r\n")
            + gor(1, turn, 3, b"POST /b HTTP/1.1\r\nHost: agent.test\r\nContent-Length: 2\r\n\r\nhi")))
        (self.folder / "series/r_10.gor").write_bytes(
            gor(3, turn, 4, b"HTTP/1.1 500 Oops\r\n\r\n") + gor(2, "orphan", 4, b"HTTP/1.1 200 OK\r\n\r\n")
            + gor(1, "junk", 4, b"not HTTP")
            + gor(2, turn, 5, b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 201 OK\r\nContent-Encoding: gzip\r\n\r\n" + body))
        self.read(None, "--port", 8080, "--no-redact", name="series")
        self.assertEqual([(turn["request"]["target"], turn["response"]["status"], turn["response"]["body"],
                           "unfinished" in turn["response"]) for turn in self.turns()],
                         [("/a", 200, "", False), ("/b", 201, "hello", False)])
        self.assert_counts(entries=7, entries_replayed=1, responses_unpaired=1, entries_unreadable=1, exchanges=2)

    def test_a_cut_file_keeps_what_came_before(self):
        request = gor(1, "a", 1, b"GET /a HTTP/1.1\r\n\r\n")
        self.assertIn("in: entry 2, which starts on line 6", self.read(request + request[:-20], status=2))
        self.assertEqual([turn["response"] for turn in self.turns()], [None])


def post(port, message, host="agent.test"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
    connection.request("POST", "/chat?v=1", json.dumps(message), {"content-type": "application/json", "host": host})
    with connection.getresponse() as response:
        answer = response.status, response.read()
    connection.close()
    return answer


class Mirror(Sources):
    def test_copies_from_nginx_become_a_redacted_conversation(self):
        process, said = self.listen("capture", "--listen", 9000, "-o", "out")
        self.assertIn("capturing on 127.0.0.1:9000", said)
        (self.folder / "nginx.conf").write_text(NGINX)
        self.start("nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf")
        harness.wait_for_port(8000)
        # On one connection, nginx starts a request only when the mirror has answered the one before.
        client = http.client.HTTPConnection("127.0.0.1", 8000, timeout=20)
        self.addCleanup(client.close)
        for message in ("I am ana@mail.test", "refund"):
            client.request("POST", "/chat?v=1", json.dumps({"conversation_id": "c1", "message": message}),
                           {"content-type": "application/json"})
            self.assertEqual(client.getresponse().read(), b"production")
        client.request("GET", "/understudy")
        self.assertEqual(client.getresponse().status, 404)
        self.finish(process)
        [case] = self.cases()
        self.assertEqual(case["doubts"], ["no-baseline"])
        self.assertEqual([(turn["request"]["target"], turn["response"]) for turn in case["turns"]],
                         [("/chat?v=1", None)] * 2)
        self.assertNotIn("ana@mail.test", json.dumps(case))

    def test_envoys_suffix_goes_over_either_version_and_other_protocols_are_counted(self):
        process, _ = self.listen("capture", "--listen", "127.0.0.1:9000", "-o", "out")
        self.assertEqual(post(9000, {}, "agent.test:81-shadow"), (204, b""))
        subprocess.run(["curl", "-fsS", "--noproxy", "*", "--http2-prior-knowledge", "-H", "host: agent.test-shadow:81",
                        "-d", "hi", "http://127.0.0.1:9000/"], check=True, timeout=20)
        with socket.create_connection(("127.0.0.1", 9000), 20) as other:
            other.sendall(b"\x16\x03\x01\x00\x01\x00")
            other.recv(100)
        self.assertIn("in use", self.understudy("capture", "--listen", 9000, "-o", "second", status=2).stderr)
        self.finish(process)
        self.assertEqual([(turn["request"]["host"], "http2" in turn["request"]) for turn in self.turns()],
                         [("agent.test:81", False), ("agent.test:81", True)])
        self.assert_counts(connections=3, connections_refused=1, exchanges=2)

    def test_copies_are_answered_while_the_output_is_stuck(self):
        process = self.start(harness.PROGRAM, "capture", "--listen", 9000, "--max-memory", "2M",
                             "--no-redact", "-o", "-",
                             stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        harness.wait_for_port(9000)
        post(9000, base64.b64encode(os.urandom(300_000)).decode())
        start = process.stdout.read(50_000)  # the rest of this frame overfills the pipe
        for _ in range(20):
            self.assertEqual(post(9000, "x" * 100_000)[0], 204)
        process.send_signal(signal.SIGINT)
        (self.folder / "out").write_bytes(start + process.stdout.read())
        counters = self.account()["counters"]
        self.assertGreater(counters["requests_shed"], 0)
        self.assertEqual(counters["requests_shed"] + counters["exchanges_kept"], 21)

    def test_copies_that_never_end_are_closed_to_bound_memory(self):
        process, _ = self.listen("capture", "--listen", 9000, "--max-memory", "128M", "-o", "out")
        with socket.create_connection(("127.0.0.1", 9000)) as hog, self.assertRaises(ConnectionError):
            hog.sendall(b"POST / HTTP/1.1\r\ncontent-length: 60000000\r\n\r\n" + bytes(59_000_000))
        self.assertEqual(post(9000, {"message": "hello"})[0], 204)
        self.finish(process)
        self.assert_counts(connections_shed=1, messages_unfinished=1, exchanges=2)

    def test_watch_gives_a_copy_no_verdict(self):
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        process, said = self.listen("watch", "--listen", 9000, "--agent-port", 8080, "--quiet-time", "50ms",
                                    "-o", "run",
                                    "--", *AGENT)
        self.assertIn("127.0.0.1:9000", said)
        post(9000, {"message": "hello"})
        self.finish(process, 1)
        self.assertEqual([case["verdict"]["outcome"] for case in self.cases("run")], ["inconclusive"])
        self.assertEqual(self.account("run")["counters"]["case_without_baseline"], 1)


class Account(Sources):
    def test_a_database_is_named_and_the_run_keeps_the_account(self):
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        self.start(*AGENT)
        harness.wait_for_port(8080)
        process, _ = self.listen("capture", "-i", "lo", "--port", 8080, "-o", "out")
        with socket.create_server(("127.0.0.1", 7000)):
            for port in (7000, 7000, 8080):
                with socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(b"*1\r\n$4\r\nPING\r\n")
            post(8080, {"message": "hello"})
            said = self.finish(process)
        self.assertRegex(said, r"\d+ packets, 0 kernel drops, 4 connections and 1 exchange\n")
        self.assertRegex(said, r"127.0.0.1:7000 +Redis +2 connections")
        self.assertEqual(self.account()["unread"],
                         [{"server": "127.0.0.1:7000", "protocol": "Redis", "connections": 2, "bytes": 28}])
        self.understudy("replay", "out", "--port", 8080, "--quiet-time", "50ms", "-o", "run", "--", *AGENT)
        self.assertEqual(self.account("run"), self.account())
        self.assertIn("127.0.0.1:7000", self.understudy("verify", "--account", "run").stdout)

    def test_what_came_in_is_kept_or_counted(self):
        entries = [entry(i / 10, "http://agent.test:8080/", as_json({"chat_id": f"c{i}", "text": "x" * 20_000}))
                   for i in range(100)]
        said = self.read(har(entries + refund_turn(20)), "--port", 8080, "--max-memory", "300K", "--no-redact")
        counters = self.account()["counters"]
        kept = sum(1 + len(turn["calls"]) for turn in self.turns())
        self.assertEqual((counters["exchanges_kept"], counters["case_shed_exchanges"]), (kept, 103 - kept))
        self.assertIn(f"103 exchanges, of which {103 - kept} left out", said)
        shed = next(loss for loss in self.account()["losses"] if loss["name"] == "case_shed")
        self.assertIn("--max-memory", shed["fix"])
        self.read(har([*entries, entry(30, "http://agent.test:8080/healthz")]), "--port", 8080, "--sample", 0.5)
        kept = len(self.turns())
        self.assert_counts(exchanges=101, exchanges_kept=kept, turn_health_check=1,
                           case_not_sampled_exchanges=100 - kept)


if __name__ == "__main__":
    harness.main()
