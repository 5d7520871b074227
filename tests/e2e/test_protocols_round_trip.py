"""A real production that speaks TLS, gRPC and WebSocket is captured, redacted and replayed."""
import json
import signal
import subprocess
import urllib.request

import harness
from recordings import PYTHON, RPC_SHAPES, Replaying, calls_of

TASKS = [["with_urllib"], ["run", "curl-2"], ["talk", "wss://live.test:8443/pay"],
         *(["rpc", "http", method, sent] for method, (sent, _) in RPC_SHAPES.items())]


def ask(words):
    request = urllib.request.Request("http://127.0.0.1:8080/run", json.dumps({"task": words}).encode(),
                                     {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)["result"]


class RoundTrip(Replaying):
    def start_production(self):
        self.make_certificate()
        (self.folder / "hosts").write_text("127.0.0.1 localhost shop.test live.test ledger.test\n")
        subprocess.run(["mount", "--bind", self.folder / "hosts", "/etc/hosts"], check=True)  # in this namespace
        self.start(PYTHON, "servers.py", "http:443:tls", "websocket:8443:tls", "grpc:50051", stderr=subprocess.DEVNULL)
        (self.folder / "keys.log").touch()
        self.start(PYTHON, "caller.py", env={"PATH": self.env["PATH"], "SSLKEYLOGFILE": "keys.log",
                                             "SSL_CERT_FILE": "certificate.pem", "CURL_CA_BUNDLE": "certificate.pem"})
        for port in (443, 8443, 50051, 8080):
            harness.wait_for_port(port)

    def test_the_unchanged_agent_is_the_same_and_a_changed_one_is_not(self):
        self.start_production()
        capture = self.start(harness.PROGRAM, "capture", "-i", "lo", "--port", 8080, "--keylog", "keys.log",
                             "-o", "cases.zst", stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing", capture.stderr.readline())
        for words in TASKS:
            self.assertNotIsInstance(ask(words), str)  # which would be an error
        capture.send_signal(signal.SIGINT)
        account = capture.communicate(timeout=60)[1]
        self.assertEqual(capture.returncode, 0, account)

        recorded = harness.read_cases(self.folder / "cases.zst")
        self.assertEqual([len(calls_of(case)) for case in recorded], [1] * len(TASKS), account)
        self.assertNotIn("ana.rossi", harness.fixture_text(self.folder / "cases.zst"))
        self.assert_outcomes(self.replay_file("cases.zst"), "same")
        self.assert_outcomes(self.replay_file("cases.zst", "--env", "EXTRA=1", status=1), "changed")


if __name__ == "__main__":
    harness.main()
