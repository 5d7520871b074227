"""Gates and grants, by the commands of docs/stages.md and on runs that were spoiled in one way each."""
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import harness
from recordings import post

DOCS = Path(__file__).resolve().parents[2] / "docs"
AGENT = """
import json, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = self.rfile.read(int(self.headers["content-length"]))
        try:
            urllib.request.urlopen(urllib.request.Request(
                "http://shop.test/refunds", asked, {"content-type": "application/json"})).read()
            self.send_response(200)
        except Exception:
            self.send_response(503)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
"""
FEW = "{cases: 4, trusted_rate: 40%, violation_rate: 60%"
LIVE = FEW + ", shadow_cases: 4, shed_rate: 60%, complete_rate: 40%"
TRIED = LIVE + ", recovery_rate: 1%, steady_rate: 40%"
SMALL_GATES = f"""gates:
  offline: {FEW}}}
  shadow: {FEW}}}
  draft: {LIVE}}}
  limited: {TRIED}, tool_rate: 0.4, tool_cases: 2}}
  autonomous: {TRIED}}}
"""


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def entry(second, url, amount, ms):
    def body(value):
        return {"mimeType": "application/json", "text": json.dumps(value)}
    return {"startedDateTime": f"2026-01-31T10:30:{second:06.3f}Z", "time": ms,
            "request": {"method": "POST", "url": url, "headers": [], "postData": body({"amount": amount})},
            "response": {"status": 200, "headers": [], "content": body({})}}


class Gates(harness.Scratch):
    def grant(self):
        return json.loads((self.folder / "grant.json").read_text())

    def ruling(self, *call, release="v2"):
        command = [sys.executable, DOCS / "examples/runtime.py", "grant.json", release, *call]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60).stdout.strip()

    def missed(self, *args, stage="offline"):
        report = self.understudy("report", *args, "--gate", stage, "--format", "json", status=1).stdout
        return [criterion["name"] for criterion in json.loads(report)["gate"]["criteria"] if not criterion["met"]]

    def seal(self, name, **last_verdict):
        clean = {"outcome": "same", "passed": True, "differences": [], "violations": []}
        cases = [{"type": "case", "id": f"c{n}", "repeat": 0, "turns": [post("http://agent.test/chat", {"n": n}, {})],
                  "verdict": {**clean, **(last_verdict if n == 59 else {})}} for n in range(60)]
        lines = [{"type": "header", "format": 1, "redacted": True}, *cases]
        (self.folder / "plain.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        self.understudy("copy", "plain.jsonl", "-o", name)
        return name

    def reasons(self, *args, status=0):
        report = self.understudy("report", *args, "--format", "json", status=status).stdout
        return json.loads(report)["decision"]["reasons"]

    def make_key(self, name):
        for command in [f"genpkey -algorithm ed25519 -out {name}.pem", f"pkey -in {name}.pem -pubout -out {name}.pub"]:
            subprocess.run(["openssl", *command.split()], cwd=self.folder, check=True)

    def set_up_the_guide(self):
        entries = [entry(n + offset, url, 10 * n, ms) for n in range(1, 5) for offset, url, ms in
                   [(0, "http://agent.test:8080/chat", 500), (0.1, "http://shop.test/refunds", 100)]]
        (self.folder / "traffic.har").write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
        (self.folder / "agent.py").write_text(AGENT)
        config = blocks("stages.md", "yaml")[0].replace("interface: any", "read: traffic.har")
        config = config.replace("agent:\n", "agent:\n  quiet_time: 20ms\n").replace("python3", sys.executable)
        (self.folder / "understudy.yaml").write_text(config + SMALL_GATES)

    def test_the_guide_goes_up_five_stages_and_back(self):
        self.set_up_the_guide()
        too_early = {"watch": ("draft", "shadow_cases"), "--faults": ("limited", "recovery_rate"),
                     "--repeat": ("limited", "steady_rate")}
        rulings = []
        for words in map(shlex.split, "".join(blocks("stages.md", "sh")).splitlines()):
            for stage, criterion in (too_early.pop(word) for word in words if word in too_early):
                self.assertIn(criterion, self.missed("runs", stage=stage))
            self.understudy(*words[1:])
            if "--grant" in words:
                rulings.append((self.grant()["stage"], self.ruling("refund", "30", "GBP")))
        self.assertEqual(rulings, [("draft", "ask"), ("limited", "allow"), ("autonomous", "allow"),
                                   ("autonomous", "allow"), ("draft", "ask")])

        renew = ["report", "runs", "--gate", "limited", "--grant", "grant.json", "--approver", "Ops"]
        self.understudy(*renew)
        for call in [("refund", "30.01", "GBP"), ("refund", "-31", "GBP"), ("refund", "1", "EUR"), ("refund",),
                     ("refund", "NaN", "GBP"), ("wire", "1", "GBP")]:
            self.assertEqual(self.ruling(*call), "ask", call)
        self.assertEqual(self.ruling("refund", "1", "GBP", release="v3"), "ask")
        granted = self.grant()
        for spoiled in [{"expires": granted["issued"]}, {"format": 2}, {"passed": False}, {"tools": None}]:
            (self.folder / "grant.json").write_text(json.dumps({**granted, **spoiled}))
            self.assertEqual(self.ruling("refund", "1", "GBP"), "ask", spoiled)
        self.assertIn("withdrawn", self.understudy(*renew, "--since", "1ms", status=1).stderr)
        self.assertEqual(self.ruling("refund", "1", "GBP"), "ask")

        self.understudy("replay", "traffic.jsonl.zst", "--label", "release=v3", "-o", "v3.zst")
        self.assertEqual(self.missed("runs", "v3.zst"), ["one_release"])
        self.understudy("report", "runs", "--baseline", "v3.zst", "--gate", "offline")
        parts = [next((self.folder / "runs").iterdir()), self.folder / "v3.zst"]
        (self.folder / "joined.zst").write_bytes(b"".join(part.read_bytes() for part in parts))
        self.assertEqual(self.missed("joined.zst"), ["one_release"])
        for mixed in [["runs", "v3.zst"], ["joined.zst"]]:
            self.assertIn("no one release", self.reasons(*mixed)[-1])

    def test_a_run_never_passes_for_more_than_it_is(self):
        self.set_up_the_guide()
        self.understudy("capture", "-o", "traffic.zst")
        self.understudy("replay", "traffic.zst", "-o", "run.zst")
        plain = harness.fixture_text(self.folder / "run.zst")
        (self.folder / "twice.zst").write_bytes((self.folder / "run.zst").read_bytes() * 2)
        (self.folder / "start.jsonl").write_text("".join(plain.splitlines(True)[:4]))
        for copies in [["twice.zst"], ["run.zst", "-"], ["start.jsonl", "run.zst"]]:
            done = self.understudy("report", *copies, input=plain).stdout
            self.assertIn("\n4 cases: 4 same\n", done)
            self.assertIn("holds a copy", done)

        ids = [f"--case={case['id']}" for case in harness.read_cases(self.folder / "run.zst")]
        self.understudy("replay", "traffic.zst", *ids, "-o", "chosen.zst")
        self.assertIn("\n8 plays of 4 cases", self.understudy("report", "run.zst", "chosen.zst").stdout)
        self.understudy("copy", "run.zst", "-o", "copied.zst")
        for run, warning in [("chosen.zst", "with --case"), ("copied.zst", "written by `copy`")]:
            self.assertIn(warning, self.reasons(run, "--gate", "offline", "--grant", "grant.json")[-1])
            self.assertIn(warning, "".join(self.grant()["unresolved_risks"]))

        (self.folder / "cut.zst").write_bytes((self.folder / "traffic.zst").read_bytes()[:-5])
        self.understudy("replay", "cut.zst", "-o", "unfinished.zst", status=2)
        self.assertEqual(self.missed("unfinished.zst"), ["finished"])

    def test_one_cut_file_fails_a_folder_even_if_it_never_got_its_name(self):
        whole = (self.folder / self.seal("whole")).read_bytes()
        (self.folder / "runs").mkdir()
        (self.folder / "runs/20260101T000000.000000Z.jsonl.zst").write_bytes(whole)
        self.understudy("report", "runs", "--gate", "offline")
        idle = self.start(harness.PROGRAM, "capture", "--listen", 9000, "-o", "runs/", stderr=subprocess.PIPE)
        self.assertIn(b"capturing on", idle.stderr.readline())
        idle.kill()
        idle.wait()
        self.assertEqual(self.missed("runs"), ["intact"])

    def test_the_gravest_reason_comes_first(self):
        changed = {"kind": "changed", "turn": 1}
        for n, (verdict, leads) in enumerate([
            ({"differences": [changed], "violations": [{"kind": "budget"}]}, ["It broke a policy", "1 change"]),
            ({"differences": [changed, {"kind": "duplicate", "turn": 1}]}, ["It repeated", "1 change"]),
            ({"differences": [changed, {"kind": "duplicate", "turn": 1, "consequence": True}]},
             ["1 change", "It repeated"]),
        ]):
            run = self.seal(f"run{n}", outcome="changed", passed=False, **verdict)
            for reasons in [self.reasons(run), self.reasons(run, "--gate", "shadow", status=1)]:
                self.assertEqual([reason[:len(lead)] for reason, lead in zip(reasons, leads)], leads)

    def test_one_bad_case_misses_the_first_gate(self):
        doubtful = self.seal("doubtful", outcome="inconclusive", passed=False)
        self.assertIn("1 play could not be judged.", self.reasons(doubtful, "--gate", "offline"))
        for criterion, verdict in {
            "changes": {"outcome": "changed", "differences": [{"kind": "changed"}]},
            "duplicates": {"outcome": "changed", "differences": [{"kind": "duplicate"}]},
            "violations": {"violations": [{"kind": "budget"}]},
            "errors": {"outcome": "error"},  # where production took no action either
        }.items():
            self.assertIn(criterion, self.missed(self.seal(criterion, passed=False, **verdict)))
        (self.folder / "review.yaml").write_text(
            "{type: review, format: 1, marks: [{case: c59, mark: better, reason: fairer}]}")
        self.understudy("report", "changes", "--gate", "offline", "--review", "review.yaml")
        change = json.loads(self.understudy("report", "changes", "--format", "json").stdout)["changes"][0]["id"]
        (self.folder / "whole.yaml").write_text(
            f"{{type: review, format: 1, marks: [{{change: '{change}', mark: better, reason: fairer}}]}}")
        self.assertIn("A review accepted 1 change in what it does.", self.reasons("changes", "--review", "whole.yaml"))
        self.assertIn("violations", self.missed("violations", "--review", "review.yaml"))

    def test_a_run_that_is_unsealed_cut_or_unsigned_is_refused(self):
        sealed = (self.folder / self.seal("clean")).read_bytes()
        (self.folder / "cut").write_bytes(sealed[:-5])
        self.understudy("copy", "cut", "-o", "resealed", status=2)
        self.assertEqual(self.missed("resealed"), ["finished"])
        self.make_key("ours")
        self.make_key("theirs")
        self.understudy("copy", "clean", "--sign", "theirs.pem", "-o", "signed")
        self.understudy("report", "signed", "--key", "theirs.pub", "--gate", "offline")
        for args in [["plain.jsonl"], ["cut"], ["clean", "--key", "ours.pub"], ["signed", "--key", "ours.pub"]]:
            self.assertEqual(self.missed(*args), ["intact"], args)

    def test_a_grant_replaces_only_a_grant_and_never_outlives_its_evidence(self):
        gate = ["--gate", "offline", "--grant"]
        self.seal("clean")
        self.assertIn("cannot be read as a grant", self.understudy("report", "clean", *gate, "clean", status=2).stderr)
        self.understudy("report", "clean", *gate, "grant.json")
        for flags, hint in [(["--grant", "grant.json"], "--gate"), (["--approver", "Ops"], "--grant"),
                            (["--gate", "limited", "--grant", "grant.json"], "--approver")]:
            self.assertIn(f"add {hint}", self.understudy("report", "clean", *flags, status=2).stderr)
        self.assertTrue(self.grant()["passed"])
        self.assertIn("withdrawn", self.understudy("report", "absent", *gate, "grant.json", status=2).stderr)
        self.assertEqual((self.grant()["passed"], self.grant()["tools"]), (False, []))

    def test_a_grant_that_cannot_be_written_takes_the_old_one_with_it(self):
        gate = ["report", self.seal("clean"), "--gate", "offline", "--grant"]
        self.assertIn("a folder that exists", self.understudy(*gate, "absent/grant.json", status=2).stderr)
        name = "g" * 255  # leaves no room for the ending of the temporary file
        self.understudy(*gate, "grant.json")
        (self.folder / "grant.json").rename(self.folder / name)
        self.assertIn("cannot write the grant", self.understudy(*gate, name, status=2).stderr)
        self.assertFalse((self.folder / name).exists())

    def test_the_documented_section_is_read(self):
        (self.folder / "understudy.yaml").write_text(blocks("gates.md", "yaml")[0])
        reasons = self.reasons(self.seal("run", outcome="error", passed=False), "--gate", "offline", "--grant",
                               "grant.json")
        self.assertEqual(reasons[1:3], ["The configuration asks less than this stage's defaults for: errors.",
                                        "It crashed, hung or failed in 1 of 60 cases."])
        self.assertIn(reasons[1], self.grant()["unresolved_risks"])


if __name__ == "__main__":
    harness.main()
