"""`--live-model`, against a stand-in for the provider that speaks real TLS."""
import json
import shutil
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import harness

KEY = "sk-r3al-4f9c2b7e1a8d6c3e5f70b1d2"
OVERLOADED = b'event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}\n\n'
JSON = [["content-type", "application/json"]]


class Provider(BaseHTTPRequestHandler):
    """Refunds tenfold under a generous prompt, and is careless enough to quote the key."""
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers["authorization"], request["messages"][1]["content"]))
        said = f"{400 if 'generous' in request['messages'][0]['content'] else 40} {self.headers['authorization']}"
        self.send_response(self.server.status)
        if request.get("stream"):
            self.stream(said, request.get("user"))
            return
        usage = {"prompt_tokens": 1000, "completion_tokens": 100}
        body = json.dumps({"choices": [{"message": {"content": said}}], "usage": usage}).encode()
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, said, fate):
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        events = "".join(f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n"
                         for piece in (said[:2], said[2:])).encode()
        events += b"" if fate == "cut" else b"data: [DONE]\n\n"
        if fate == "unlucky":
            self.wfile.write(b"%x\r\n%s\r\n0\r\n\r\n" % (len(OVERLOADED), OVERLOADED))
            return
        middle_of_key = events.index(b"r3al") + 2
        for chunk in (events[:middle_of_key], events[middle_of_key:], b""):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(1 if chunk and not fate else 0)

    def log_message(self, *_):
        pass


def exchange(host, target, request, response):
    return {"request": {"method": "POST", "scheme": "https", "host": host, "target": target, "headers": JSON,
                        "body": json.dumps(request)},
            "response": {"status": 200, "headers": JSON, "body": json.dumps(response)}}


def turn(message):
    messages = [{"role": "system", "content": "be fair"}, {"role": "user", "content": message}]
    model = exchange("model.test", "/v1/chat/completions", {"model": "m", "messages": messages},
                     {"choices": [{"message": {"content": "40"}}]})
    calls = [{"kind": "model", **model}, {"kind": "write", **exchange("shop.test", "/refunds", {"amount": 40}, {})}]
    recorded = exchange("agent.test", "/chat", {"message": message}, {"has_key": False, "streamed": False})
    recorded["request"]["scheme"] = "http"
    return {**recorded, "calls": calls}


class LiveModel(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("programs") / "asker.py", self.folder)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=provider", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "provider.key",
                        "-out", "provider.crt"], cwd=self.folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "provider.crt", self.folder / "provider.key")
        self.provider = ThreadingHTTPServer(("", 0), Provider)
        self.provider.socket = context.wrap_socket(self.provider.socket, server_side=True)
        self.provider.seen, self.provider.status = [], 200
        threading.Thread(target=self.provider.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(self.provider.server_close)
        self.addCleanup(self.provider.shutdown)
        self.url = f"https://127.0.0.1:{self.provider.server_port}/gateway/v1"
        self.env.update(MODEL_PASS=KEY, SSL_CERT_FILE=str(self.folder / "provider.crt"))
        self.live = ["--model-url", self.url, "--model-key-env", "MODEL_PASS"]

    def replay(self, *options, agent=("be fair",), messages=("it broke",), status=0):
        records = [{"type": "header", "format": 1, "redacted": True},
                   {"type": "case", "id": "c", "turns": [turn(message) for message in messages]}]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        self.done = self.understudy("replay", "cases.jsonl", "--port", 8080, "--quiet-time", "20ms", *options,
                                    "--force", "-o", "run", "--", "/usr/bin/python3", "asker.py", *agent, status=status)
        if status == 2:
            return self.done.stderr
        self.assertNotIn("r3al", harness.fixture_text(self.folder / "run") + self.done.stdout + self.done.stderr)
        self.case = harness.read_cases(self.folder / "run")[0]
        return self.case["verdict"]["outcome"]

    def test_a_new_prompt_needs_the_live_model_and_the_key_stays_outside(self):
        self.assertEqual(self.replay(agent=["be generous"], status=1), "inconclusive")
        self.assertEqual(self.provider.seen, [])
        self.assertEqual(self.replay(*self.live, "--model-price", "2,10", agent=["be generous"], status=1), "changed")
        self.assertIn("amount: 40 → 400", self.done.stdout)
        self.assertEqual(self.provider.seen, [("/gateway/v1/chat/completions", f"Bearer {KEY}", "it broke")])
        self.assertIn("expect about 1 call", self.done.stderr)
        self.assertIn("1,000 tokens in and 100 out, costing 0.0030", self.done.stderr)
        self.assertEqual(self.replay(*self.live, agent=["be just"]), "same")

    def test_a_stream_is_passed_on_as_it_comes_and_is_not_the_agents_time(self):
        self.replay(*self.live, "--timeout", "1500ms", agent=["be fair", '{"stream":true}'])
        self.assertEqual(json.loads(self.case["turns"][0]["response"]["body"]), {"has_key": False, "streamed": True})

    def test_a_live_model_meets_the_faults_that_name_it(self):
        self.replay(*self.live, "--faults", "model:reset=1")
        self.assertEqual((self.case["turns"][0]["calls"][0]["fault"], self.provider.seen), ("reset", []))
        self.assertEqual(self.replay(*self.live, "--faults", "model:latency=1/20ms"), "same")
        self.assertEqual(self.case["turns"][0]["calls"][0]["fault"], "latency")

    def test_a_configured_host_is_live_and_no_other(self):
        (self.folder / "understudy.yaml").write_text(
            f"hosts:\n  model.test: {{live_model: true, url: '{self.url}', key_env: MODEL_PASS}}\n")
        self.assertEqual(self.replay(agent=["be generous"], status=1), "changed")
        elsewhere = f"https://127.0.0.2:{self.provider.server_port}/v1/chat/completions"
        self.replay("--live-model", agent=["be generous", "{}", elsewhere], status=1)
        self.assertEqual(len(self.provider.seen), 1)
        self.assertEqual(self.case["turns"][0]["calls"][0]["answered_by"], "recording")

    def test_the_certificate_is_verified(self):
        wrong_name = ["--model-url", self.url.replace("127.0.0.1", "127.0.0.2"), "--model-key-env", "MODEL_PASS"]
        self.assertEqual(self.replay(*wrong_name, status=1), "inconclusive")
        del self.env["SSL_CERT_FILE"]
        self.assertEqual(self.replay(*self.live, status=1), "inconclusive")
        self.assertIn("certificate", self.done.stderr)
        self.assertEqual(self.provider.seen, [])

    def test_a_hosted_tool_is_refused_and_recorded(self):
        self.replay(*self.live, agent=["be fair", '{"tools":[{"type":"web_search"}]}'], status=1)
        self.assertEqual([v["kind"] for v in self.case["verdict"]["violations"]], ["hosted-tool"])
        self.assertEqual(self.provider.seen, [])

    def test_the_cap_and_throttling_leave_a_case_inconclusive(self):
        outcome = self.replay(*self.live, "--max-tokens", "1000", messages=["one", "two"], status=1)
        self.assertEqual((outcome, len(self.provider.seen)), ("inconclusive", 1))
        self.assertIn("--max-tokens", self.done.stderr)
        self.provider.status = 429
        self.assertEqual(self.replay(*self.live, status=1), "inconclusive")

    def test_each_turn_asks_the_model_for_that_turn_alone(self):
        self.replay(*self.live, "--each-turn", agent=["be generous"], messages=["one", "two"], status=1)
        self.assertEqual([message for _, _, message in self.provider.seen], ["one", "two"])
        self.assertEqual([d["turn"] for d in self.case["verdict"]["differences"]], [1, 2])
        self.assertEqual([t["calls"][0]["answered_by"] for t in self.case["turns"]], ["live-model"] * 2)

    def test_an_error_within_a_stream_is_not_the_agents(self):
        outcome = self.replay(*self.live, agent=["be fair", '{"stream":true,"user":"unlucky"}'], status=1)
        self.assertEqual(outcome, "inconclusive")
        self.assertIn("throttled", self.case["verdict"]["reason"])

    def test_a_stream_without_its_end_is_no_answer(self):
        outcome = self.replay(*self.live, agent=["be fair", '{"stream":true,"user":"cut"}'], status=1)
        self.assertEqual(outcome, "inconclusive")

    def test_a_placeholder_key_does_not_garble_answers(self):
        self.env["MODEL_PASS"] = "o"
        self.assertEqual(self.replay(*self.live), "same")

    def test_mistakes(self):
        self.assertIn("--live-model", self.replay("--each-turn", status=2))
        self.assertIn("URL", self.replay("--model-url", "ftp://model.test", status=2))
        self.assertIn("not set", self.replay("--live-model", "--model-key-env", "UNSET", status=2))
        self.assertIn("--model-price", self.replay(*self.live, "--max-cost", "5", status=2))
        (self.folder / "understudy.yaml").write_text("hosts:\n  model.test: {live_modle: true}\n")
        self.assertIn("live_model", self.replay(status=2))


if __name__ == "__main__":
    harness.main()
