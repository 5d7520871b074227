"""Which hosts a contract serves, and what becomes of a call that breaks it."""
import http.client
import json
import subprocess

import harness
from recordings import PYTHON, post

AGENT = """
import http.server, urllib.error, urllib.request

def status_of(host):
    try:
        return urllib.request.urlopen(f"http://{host}/orders", b"{}").status
    except urllib.error.HTTPError as refusal:
        return refusal.code

class Agent(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        status_of("shop.test"), status_of("other.test")
        self.send_response(200)
        self.end_headers()

http.server.HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
"""


class Contracts(harness.Scratch):
    def contract(self, field, *hosts):
        """Writes a contract whose one operation requires `field`, and returns the file's name."""
        operation = {"requestBody": {"content": {"application/json": {"schema": {"required": [field]}}}}}
        document = {"openapi": "3.0.3", "servers": [{"url": f"https://{host}"} for host in hosts],
                    "paths": {"/orders": {"post": operation}}}
        (self.folder / f"{field}.json").write_text(json.dumps(document))
        return f"{field}.json"

    def fields_wanted(self, hosts, *flags):
        sink = self.start(harness.PROGRAM, "sink", "--listen", 9000, *flags, "-o", "out/", stderr=subprocess.DEVNULL)
        harness.wait_for_port(9000)
        fields = []
        for host in hosts:
            connection = http.client.HTTPConnection("127.0.0.1", 9000)
            self.addCleanup(connection.close)
            connection.request("POST", "/orders", "{}", {"host": host})
            answer = connection.getresponse()
            fields.append(json.load(answer)["error"]["param"] if answer.status == 400 else None)
        sink.terminate()
        self.assertEqual(sink.wait(30), 0)
        return fields

    def test_a_flag_beats_the_configuration_and_a_bare_file_serves_the_rest(self):
        (self.folder / "understudy.yaml").write_text(
            f"hosts: {{a.test: {{openapi: missing.json}}, b.test: {{openapi: {self.contract('b')}}}}}")
        flags = ["--openapi", f"A.test={self.contract('a')}", "--openapi", self.contract("rest", "b.test")]
        self.assertEqual(self.fields_wanted(["a.test", "b.test:81", "c.test"], *flags), ["a", "b", "rest"])

    def test_several_bare_files_serve_their_own_servers(self):
        flags = ["--openapi", self.contract("a", "a.test", "b.test"), "--openapi", self.contract("c", "c.test")]
        self.assertEqual(self.fields_wanted(["b.test", "c.test", "d.test"], *flags), ["a", "c", None])

    def test_what_cannot_be_served_is_refused(self):
        (self.folder / "split.yaml").write_text("openapi: 3.1.0\npaths:\n  /a: {$ref: gone.yaml}")
        one, other = self.contract("a", "a.test"), self.contract("b", "a.test")
        for files, complaint in [([one, other], "a.json and b.json both describe a.test"),
                                 ([one, self.contract("c")], "--openapi HOST=c.json"),
                                 ([f"a.test={one}", f"a.test={other}"], "two contracts"),
                                 ([f"https://a.test={one}"], "plain name"),
                                 (["split.yaml"], "split.yaml:3: paths./a.$ref: cannot read gone.yaml")]:
            flags = [f"--openapi={file}" for file in files]
            self.assertIn(complaint, self.understudy("sink", *flags, "-o", "out/", status=2).stderr)

    def test_in_a_replay_a_bare_file_serves_only_its_servers(self):
        (self.folder / "agent.py").write_text(AGENT)
        records = [{"type": "header", "format": 1, "redacted": True},
                   {"type": "case", "id": "c1", "turns": [{**post("http://agent.test/chat", {}, {}), "calls": []}]}]
        (self.folder / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        self.understudy("replay", "in.jsonl", "--port", 8080, "--openapi", self.contract("amount", "shop.test"),
                        "-o", "run.jsonl.zst", "--", PYTHON, "agent.py", status=1)
        [case] = harness.read_cases(self.folder / "run.jsonl.zst")
        self.assertEqual([call["response"]["status"] < 400 for call in case["turns"][0]["calls"]], [False, True])
        self.assertEqual(case["verdict"]["violations"],
                         [{"kind": "contract", "detail": "POST shop.test/orders: amount is required"}])


if __name__ == "__main__":
    harness.main()
