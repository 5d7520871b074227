"""`watch` beside a real production on loopback."""
import json
import shutil
import signal
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness

AGENT = ["/usr/bin/python3", "agent.py"]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"total": 40, "email": "ana.rossi@mail.test"})

    def do_POST(self):
        self.server.executed.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.answer({"amount": 40})

    def answer(self, value):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


def say(message):
    request = urllib.request.Request("http://127.0.0.1:8080/chat", json.dumps({"message": message}).encode(),
                                     {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=20) as response:
        response.read()  # after a hang-up, the turn could still be at work when the next one comes


class Watch(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        self.shop = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
        self.shop.executed = []
        threading.Thread(target=self.shop.serve_forever, daemon=True).start()
        self.addCleanup(self.shop.server_close)
        self.addCleanup(self.shop.shutdown)
        self.env["SHOP_URL"] = f"http://127.0.0.1:{self.shop.server_port}"
        self.start(*AGENT, 8080)
        harness.wait_for_port(8080)

    def watch(self, flaw, *options, settle="200ms"):
        process = self.start(
            harness.PROGRAM, "watch", "-i", "lo", "--port", 8080, "--agent-port", 8081, "--settle", settle,
            "--quiet-time", "50ms", "--env", f"SHOP_URL={self.env['SHOP_URL']}", *options, "-o", "run.zst",
            "--", *AGENT, 8081, flaw, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.assertIn("watching", process.stderr.readline())
        return process

    def finish(self, process, status):
        process.send_signal(signal.SIGINT)
        process.wait(60)
        printed = process.stdout.read(), process.stderr.read()
        self.assertEqual(process.returncode, status, "".join(printed))
        return printed

    def account(self):
        records = harness.read_records(self.folder / "run.zst")
        return next(record["counters"] for record in records if record.get("stage") == "watch")

    def test_each_case_is_reported_as_it_happens_and_only_production_pays(self):
        process = self.watch("tenfold")
        say("hello")
        self.assertIn("same", process.stdout.readline())
        say("refund")
        self.assertIn("POST /refunds  amount: 40 → 400", process.stdout.readline())
        harness.wait_until(lambda: "changed" in self.understudy("ls", "run.zst").stdout, "the live run")
        self.assertIn("1 of 2 cases passed", self.finish(process, 1)[0])
        self.assertEqual(self.shop.executed, [{"order": 7, "amount": 40}])
        self.assertNotIn("rossi", harness.fixture_text(self.folder / "run.zst"))

    def test_an_interrupt_finishes_the_queue(self):
        process = self.watch("slow", settle="1h")
        say("risky")
        say("risky")
        self.assertIn("2 of 2 cases passed", self.finish(process, 0)[0])

    def test_a_report_knows_a_signed_shadow_run(self):
        subprocess.run("openssl genpkey -algorithm ed25519 | tee key.pem | openssl pkey -pubout -out key.pub",
                       shell=True, cwd=self.folder, check=True)
        process = self.watch("none", "--sign", "key.pem", settle="1h")
        say("hello")
        self.finish(process, 0)
        [run] = json.loads(self.understudy("report", "run.zst", "--key", "key.pub", "--format", "json").stdout)["runs"]
        self.assertTrue(run["is_shadow"] and run["is_signer_trusted"])

    def test_sandboxes_share_the_cases_and_their_repeats(self):
        process = self.watch("none", "--jobs", 2, "--repeat", 2, settle="1h")
        for _ in range(3):
            say("refund")
        self.assertIn("3 of 3 cases passed all 2 repeats", self.finish(process, 0)[0])

    def test_a_stalled_candidate_sheds_cases_and_every_one_is_accounted_for(self):
        process = self.watch("hang", "--queue-size", "4K", "--timeout", "10m")
        say("hello")
        self.assertIn("same", process.stdout.readline())
        for _ in range(60):
            say("risky")
        self.assertIn("shed", process.stderr.readline())
        process.send_signal(signal.SIGTERM)
        self.assertIn("interrupt again", next(line for line in process.stderr if "shed" not in line))
        time.sleep(0.1)  # or the second signal is taken for an echo of the first
        self.finish(process, 1)
        account = self.account()
        self.assertGreater(account["cases_shed"], 0)
        self.assertGreater(account["cases_abandoned"], 0)
        self.assertEqual(account["cases_shed"] + account["cases_abandoned"], 60)

    def test_no_traffic_is_no_success(self):
        self.assertIn("8080", self.finish(self.watch("none"), 2)[1])
        self.assertFalse((self.folder / "run.zst").exists())


if __name__ == "__main__":
    harness.main()
