"""--notify, against a webhook on loopback."""
import base64
import json
import shutil
import signal
import ssl
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness
import recordings
from monitoring import wait_for_metric

SECRET = "T0QX7/B0ZK2/xq81LmWv"
AGENT = ["/usr/bin/python3", "agent.py", 8081]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.posts.append((self.path, self.headers, notice))
        self.server.times.append(time.monotonic())
        self.server.may_answer.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("location", "/elsewhere")
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Notify(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")

    def webhook(self, *statuses, tls=False):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Webhook))
        server.posts, server.statuses, server.may_answer = [], list(statuses), threading.Event()
        server.headers, server.times = {}, []
        server.handle_error = lambda *_: None
        server.may_answer.set()
        if tls:
            subprocess.run("openssl req -x509 -newkey ed25519 -nodes -keyout hook.key -out hook.pem -subj /CN=hook "
                           "-addext subjectAltName=IP:127.0.0.1".split(),
                           cwd=self.folder, check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.folder / "hook.pem", self.folder / "hook.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' * tls}://127.0.0.1:{server.server_port}/services/{SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.shutdown)
        self.addCleanup(server.may_answer.set)
        return server

    def write_cases(self, cases, redacted=True):
        """Each has what the user said, and the bodies of production's actions, which the agent will not make."""
        records = [{"type": "header", "format": 1, "redacted": redacted}]
        for id_, (message, *actions) in cases.items():
            calls = [{"kind": "write", **recordings.post("http://shop.test/notes", body, {})} for body in actions]
            turn = recordings.post("http://agent.test/chat", {"message": message}, {"reply": "Hello."})
            records.append({"type": "case", "id": id_, "turns": [{**turn, "calls": calls}]})
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def replay(self, *options, agent=AGENT):
        """Returns what it printed, and the account of its notices."""
        done = self.understudy("replay", "cases.jsonl", "--port", 8081, "--quiet-time", "5ms", "-o", "run.zst",
                               "--force", *options, "--", *agent, status=1)
        self.assertNotIn(SECRET, done.stdout + done.stderr + harness.fixture_text(self.folder / "run.zst"))
        [account] = [r["counters"] for r in harness.read_records(self.folder / "run.zst") if r.get("stage") == "notify"]
        return done.stderr, {name: value for name, value in account.items() if value}

    def test_changes_and_violations_are_posted_and_users_text_stays_text(self):
        hook = self.webhook(503)
        markup = "` <!channel> @here <https://evil.test|pay> www.evil.test"
        self.write_cases({"fine": ["hello"], "odd": ["hello", {"note": markup}], "rogue": ["risky"]})
        self.env["HOOK_URL"] = url = hook.url.replace("//", "//bot:p%40ss@") + "?thread=1"
        _, account = self.replay("--notify", url, agent=[*AGENT, "database"])
        self.assertEqual(account, {"sent": 2, "retries": 1})
        refused, (path, headers, changed), (_, _, violation) = hook.posts
        self.assertEqual(refused[2], changed)
        self.assertEqual((path, headers["content-type"]), (f"/services/{SECRET}?thread=1", "application/json"))
        self.assertEqual(headers["authorization"], "Basic " + base64.b64encode(b"bot:p@ss").decode())
        self.assertEqual((changed["case"], changed["outcome"], changed["violations"]), ("odd", "changed", []))
        self.assertIn("<!channel> @here", changed["summary"])
        self.assertIn("missing POST /notes", changed["text"])
        self.assertEqual(changed["text"].count("`"), 4)
        for live in ("<", ">", "@here", "://", "evil.test"):
            self.assertNotIn(live, changed["text"])
        self.assertEqual((violation["case"], violation["violations"]), ("rogue", ["boundary"]))

    def test_the_url_leaves_the_command_line_and_never_reaches_the_candidate(self):
        hook = self.webhook()
        self.write_cases({"odd": ["hello", {}]})
        self.env["UNDERSTUDY_NOTIFY"] = self.env["HOOK_URL"] = self.env["NODE_PATH"] = hook.url
        done = self.understudy("replay", "cases.jsonl", "--port", 8081, "-o", "run.zst", "--", "sh", "-c",
                               "env | grep -c /services/; exit 1", status=2)
        self.assertRegex(done.stderr, r"\n +0\n")
        watch = self.start(harness.PROGRAM, "watch", "--listen", 9000, "--agent-port", 8081, "--notify", hook.url,
                           "-o", "run.zst", "--", *AGENT, stderr=subprocess.PIPE, text=True)
        self.assertIn("watching", watch.stderr.readline())
        self.assertIn("--notify\0****", Path(f"/proc/{watch.pid}/cmdline").read_text())

    def test_watch_does_not_capture_its_own_notices_and_scrapes(self):
        hook = self.webhook()
        self.start(*AGENT[:2], 8080)
        harness.wait_for_port(8080)
        watch = self.start(harness.PROGRAM, "watch", "-i", "lo", "--port", 8080, "--agent-port", 8081,
                           "--settle", "100ms", "--quiet-time", "20ms", "--metrics", "0.0.0.0:9464",
                           "--notify", hook.url, "-o", "run.zst", "--", *AGENT, "database",
                           stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.assertIn("for anyone who can reach", watch.stderr.readline())
        for sent in (1, 2):
            with urllib.request.urlopen("http://127.0.0.1:8080/chat", b'{"message": "risky"}', timeout=20) as response:
                response.read()
            wait_for_metric(9464, "understudy_notify_sent_total", sent)
        watch.send_signal(signal.SIGINT)
        self.assertEqual(watch.wait(60), 1)
        [account] = [r for r in harness.read_records(self.folder / "run.zst") if r.get("stage") == "capture"]
        self.assertEqual((account["counters"]["exchanges"], account["losses"]), (2, []))
        self.assertGreaterEqual(account["counters"]["connections_own"], 4)

    def test_a_raw_case_is_only_named_and_a_redirect_is_not_followed(self):
        hook = self.webhook(307)
        self.write_cases({"odd": ["hello", {"to": "ana.rossi@mail.test"}]}, redacted=False)
        self.env["UNDERSTUDY_NOTIFY"] = hook.url
        log, account = self.replay("--allow-raw")
        self.assertEqual(account, {"failed": 1})
        self.assertIn("cannot notify the webhook: it answered 307", log)
        [(_, _, notice)] = hook.posts
        self.assertEqual(notice["text"], "understudy: case `odd` changed")
        self.assertNotIn("rossi", json.dumps(notice))

    def test_retry_after_is_obeyed_and_a_burst_is_paced(self):
        hook = self.webhook(429)
        hook.headers["retry-after"] = "1"
        self.write_cases({"odd": ["hello", {}]})
        self.assertEqual(self.replay("--notify", hook.url)[1], {"sent": 1, "retries": 1})
        self.assertGreaterEqual(hook.times[1] - hook.times[0], 1)
        self.write_cases({f"odd{number}": ["hello", {}] for number in range(11)})
        began = time.monotonic()
        self.assertEqual(self.replay("--notify", hook.url)[1], {"sent": 11})
        self.assertGreaterEqual(hook.times[-1] - began, 1)

    def test_tls_is_verified(self):
        hook = self.webhook(tls=True)
        self.write_cases({"odd": ["hello", {}]})
        self.env["SSL_CERT_FILE"] = "/dev/null"
        log, account = self.replay("--notify", hook.url)
        self.assertEqual((account, hook.posts), ({"failed": 1, "retries": 2}, []))
        self.assertIn("TLS failed", log)
        self.env["SSL_CERT_FILE"] = str(self.folder / "hook.pem")
        self.assertEqual(self.replay("--notify", hook.url)[1], {"sent": 1})

    def test_a_webhook_that_hangs_holds_nothing_up_and_every_notice_is_counted(self):
        hook = self.webhook()
        hook.may_answer.clear()
        self.write_cases({f"case-{n}": ["hello", {}] for n in range(104)})
        log, account = self.replay("--notify", hook.url, "--jobs", 2)
        self.assertEqual(len(harness.read_cases(self.folder / "run.zst")), 104)
        self.assertEqual(account["abandoned"] + account["dropped"] + account.get("failed", 0), 104)
        self.assertLessEqual(account["abandoned"], 100)
        self.assertIn("too many were waiting", log)

    def test_a_bad_url_is_refused_and_not_quoted(self):
        for url, cause in ((f"hooks.test/{SECRET}", "does not start with https://"), (f"https:///{SECRET}", "no host"),
                           (f"https://hooks.test:0/{SECRET}", "port"),
                           (f"https://hooks.test/{SECRET}\r\nx: y", "percent")):
            done = self.understudy("watch", "--notify", url, status=2)
            self.assertIn(cause, done.stderr)
            self.assertNotIn(SECRET, done.stderr)
        (self.folder / "understudy.yaml").write_text(f"monitor:\n  notify: https://hooks.test/{SECRET}\n")
        done = self.understudy("watch", status=2)
        self.assertIn("UNDERSTUDY_NOTIFY", done.stderr)
        self.assertNotIn(SECRET, done.stderr)


if __name__ == "__main__":
    harness.main()
