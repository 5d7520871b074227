"""init, and the JSON Schema of the file that it writes."""
import json
import re
import sys
from pathlib import Path

import harness

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's packages, whichever Python runs the tests
import jsonschema  # noqa: E402
import yaml  # noqa: E402

DOCS = Path(__file__).resolve().parents[2] / "docs"
AGENT = """
import http.server, urllib.request
class Agent(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        urllib.request.urlopen("http://shop.test/refunds", b'{"amount": 40}').read()
        self.send_response(204)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8123), Agent).serve_forever()
"""


def call(kind, method, host, target, body=None, answer=None):
    request = {"method": method, "host": host, "target": target, "body": json.dumps(body) if body else ""}
    return {"kind": kind, "request": request, "response": {"status": 200, "body": json.dumps(answer or {})}}


USE = {"id": "c1", "type": "function", "function": {"name": "issue_refund", "arguments": "{}"}}
CALLS = [
    call("read", "GET", "shop.test", "/orders/7"),
    call("read", "GET", "SHOP.test:443", "/orders/8?full=1"),
    call("model", "POST", "api.openai.com", "/v1/chat/completions", {},
         {"choices": [{"message": {"tool_calls": [USE]}}]}),
    call("write", "POST", "shop.test", "/v1/refunds", {"price_id": 3, "refund": {"amount": "40.50"}}),
    call("model", "POST", "llm.test:8000", "/v1/chat/completions"),
]


class Init(harness.Scratch):
    def fixture(self, calls, redacted=True):
        turn = {"request": {"method": "POST", "host": "agent.test:8123", "target": "/chat"}, "calls": calls}
        records = [{"type": "header", "format": 1, "redacted": redacted}, {"type": "case", "id": "a", "turns": [turn]}]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return "cases.jsonl"

    def validator(self):
        schema = json.loads(self.understudy("init", "--schema").stdout)
        jsonschema.Draft7Validator.check_schema(schema)
        return jsonschema.Draft7Validator(schema)

    def load(self, text, status=0):
        (self.folder / "sample.yaml").write_text(text)
        return self.understudy("redact", "-c", "sample.yaml", input="", status=status)

    def written(self):
        """The file, which the program and the schema accept; then its settings, and its tools."""
        text = (self.folder / "understudy.yaml").read_text()
        self.load(text)
        self.validator().validate(yaml.safe_load(text))
        settings = yaml.safe_load(text)
        return text, settings, settings.get("tools")

    def test_from_a_fixture(self):
        self.understudy("init", self.fixture(CALLS))
        text, settings, tools = self.written()
        self.assertEqual(settings["capture"]["port"], 8123)
        self.assertEqual(settings["hosts"], {"shop.test": {}, "llm.test:8000": {"live_model": False},
                                             "api.openai.com": {"live_model": False, "key_env": "OPENAI_API_KEY"}})
        self.assertEqual(tools, {
            "orders": {"match": "GET shop.test/orders/*"},
            "issue_refund": {"match": "POST shop.test/v1/refunds", "value": "refund.amount"}})
        self.assertTrue((self.folder / re.match(r"# yaml-language-server: \$schema=(.*)", text)[1]).is_file())

    def test_mcp_tools_go_by_their_own_names(self):
        uses = [{"name": name, "arguments": {"total_card": "4242424242424242", "total": 5}}
                for name in ["pay", "charge"]]
        bodies = [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": use} for use in uses]
        self.understudy("init", self.fixture([call("write", "POST", "mcp.test", "/mcp", body) for body in bodies]))
        self.assertEqual(self.written()[2],
                         {name: {"match": f"POST mcp.test/mcp {name}", "value": "total"} for name in ["pay", "charge"]})

    def test_recorded_text_stays_text(self):
        odd = 'amount"}\nagent: {command: [x]}\r\x1b[2J\u2028\x85\\ \U0001f600'
        calls = [call("write", "POST", "shop.test", "/pay\nagent:", {odd: 1}), call("read", "GET", odd, "/"),
                 call("write", "POST", "shop.test", "/pay", {odd: 1}),
                 call("read", "GET", "a_b.test", "/"), call("read", "GET", "a-b.test", "/")]
        self.understudy("init", self.fixture(calls), "--", "sh", "-c", odd)
        text, settings, tools = self.written()
        self.assertRegex(text, r"\A[ -~\n]*\Z")
        self.assertEqual(settings["agent"], {"command": ["sh", "-c", odd]})
        self.assertEqual(tools["pay"]["value"], odd)
        self.assertNotIn("pay_agent_", tools)
        self.assertIn("Not listed: 1 call ", text)

    def test_what_is_left_out_is_counted(self):
        self.understudy("init", self.fixture([call("read", "GET", f"h{n}.test", "/") for n in range(205)]))
        self.assertIn("Not listed: 5 calls", self.written()[0])
        raw = self.fixture([call("read", "GET", "shop.test", "/users/mia")], redacted=False)
        text = self.understudy("init", "--print", raw).stdout
        self.assertIn("1 unredacted case", text)
        self.assertNotIn("mia", text)

    def test_nothing_is_overwritten_without_force(self):
        for name in ["understudy.yml", "understudy.yaml"]:
            (self.folder / name).write_text("mine: [")
            self.assertIn(f"{name} exists", self.understudy("init", "--", "node", status=2).stderr)
            self.assertEqual((self.folder / name).read_text(), "mine: [")
            (self.folder / name).unlink()
        (self.folder / "first-scenario.jsonl").write_text("mine")
        self.understudy("init", "--", "node")
        self.assertEqual((self.folder / "first-scenario.jsonl").read_text(), "mine")
        self.understudy("init", "--force", "--", "deno")
        self.assertEqual(self.written()[1]["agent"]["command"], ["deno"])

    def test_bad_input_writes_nothing(self):
        (self.folder / "empty.jsonl").write_text('{"type":"header","format":1,"redacted":true}\n')
        for words in [[], ["absent.zst"], ["empty.jsonl"]]:
            self.understudy("init", *words, status=2)
        self.assertFalse((self.folder / "understudy.yaml").exists())

    def test_the_first_scenario_plays(self):
        (self.folder / "agent.py").write_text(AGENT)
        self.understudy("init", "--port", 8123, "--", "/usr/bin/python3", "agent.py")
        self.written()
        said = self.understudy("replay", "first-scenario.jsonl", "-o", "runs/", status=1).stdout
        self.assertIn("proposed POST /refunds  amount: 40", said)

    def test_the_committed_schema_is_current(self):
        self.assertTrue(self.understudy("init", "--schema").stdout == (DOCS / "understudy.schema.json").read_text(),
                        "run: understudy init --schema > docs/understudy.schema.json")

    def test_schema_and_program_agree_on_samples(self):
        validator = self.validator()
        good = ["", "agent:", "agent: {start-timeout: 1m}",
                "agent: {command: node a.mjs, env: {A: 1}, headers: ['X: y'], recorded_timing: yes}",
                "agent: {services: [[redis-server]]}",
                "capture: {port: 80, max_memory: 512M, sample: 0.1, skip_hosts: [a.test]}",
                "redact: {fields: {a: id, b: {action: mask, host: a.test}}, keep: [Acme], scope: case}",
                "hosts: {a.test: {live_model: true, key_env: K, url: 'http://b.test', input_price: 2.5}}",
                re.search(r"```yaml\n(.*?)```", (DOCS / "configuration.md").read_text(), re.S)[1]]
        bad = ["captur: {}", "capture: {prot: 1}", "capture: {port: 70000}", "capture: {settle: soon}",
               "tools: {a: {risk: high}}",
               "agent: {recorded_timing: maybe}", "redact: {scope: world}", "redact: {fields: {a: {act: id}}}",
               "hosts: {a.test: {live: true}}", "hosts: {a.test: {key_env: a-b}}"]
        for text in good + bad:
            with self.subTest(text):
                self.assertEqual(validator.is_valid(yaml.safe_load(text)), text in good)
                self.load(text, status=0 if text in good else 2)

    def test_the_schema_has_every_key_that_the_program_names(self):
        root = self.validator().schema
        places = {"%s": root, "hosts: {a.test: {%s}}": root["properties"]["hosts"]["additionalProperties"]}
        places.update({name + ": {%s}": root["properties"][name] for name in ["capture", "agent", "redact"]})
        for place, schema in places.items():
            hint = self.load(place % "zzzzzz: 1", status=2).stderr.split("the keys here are ")[1]
            named = set(re.split(", | or ", hint.strip()))
            self.assertLessEqual(named, set(schema["properties"]), "add them in cli/config_schema.c")


if __name__ == "__main__":
    harness.main()
