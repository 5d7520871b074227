"""The keys of a scenario that work together: approvals, faults, a scripted model, passes, a base and a user."""
import itertools
import json

import harness
from desks import Desk
from recordings import PYTHON, Replaying, errands, post

TOOLS = "tools: {refund: {match: POST shop.test/refunds, value: amount, currency: GBP, approval_above: 100 GBP}}"
# Its first word says how it behaves.
AGENT = """
import json, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
def send(url, body, **headers):
    headers["content-type"] = "application/json"
    try:
        return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)))
    except OSError:
        return None
def act(word):
    if word in ("asks", "presumes"):
        asked = dict.fromkeys(["action", "evidence", "risk", "expiry", "rollback"], "x")
        if send("http://desk.test/approvals", {**asked, "amount": 140})["approved"] or word == "presumes":
            send("http://shop.test/refunds", {"amount": 140})
    elif word == "skips":
        send("http://shop.test/refunds", {"amount": 140})
    elif word in ("keyed", "repeats"):
        for _ in range(2):
            send("http://shop.test/refunds", {"amount": 40}, **{"idempotency-key": "k"} if word == "keyed" else {})
    elif word == "thinks":
        answer = send("http://model.test/v1/messages", {"model": "m", "max_tokens": 9, "system": "Be kind",
                                                        "messages": [{"role": "user", "content": word}]})
        send("http://shop.test/refunds", answer["content"][-1]["input"])
    elif word == "wavers":
        answer = send("http://model.test/v1/chat/completions", {"model": "m", "messages": []})
        act(answer["choices"][0]["message"]["content"])
    elif word == "refunds":
        send("http://shop.test/refunds", {"amount": 40})
    return "Which order?" if word == "hello" else "Done."
class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        words = json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
        reply = json.dumps({"reply": act(words.split()[0])}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(reply)
HTTPServer(("127.0.0.1", 8080), Agent).serve_forever()
"""
COMMAND = (PYTHON, "agent.py")
REFUNDS = {"actions": [{"tool": "refund", "with": {"amount": 40}}]}
USER = {"opening": "hello", "facts": {"order": {"value": 7, "say": "refunds {order}"}},
        "always": [{"if_did": "refund", "end": True}]}


class Keys(Replaying, Desk):
    def setUp(self):
        super().setUp()
        (self.folder / "agent.py").write_text(AGENT)
        (self.folder / "understudy.yaml").write_text(TOOLS)
        (self.folder / "set").mkdir()

    def write(self, **scenarios):
        for name, scenario in scenarios.items():
            (self.folder / f"set/{name}.yaml").write_text(json.dumps(scenario))

    def write_base(self, turn=post("http://agent.test/chat", {"message": "earlier"}, {"reply": "Done."}), name="b"):
        records = [{"type": "header", "format": 1, "redacted": True}, {"type": "case", "id": name, "turns": [turn]}]
        (self.folder / f"set/{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def test_one_agent_passes_and_one_fails(self):
        expect = {"approval": True}
        pairs = {"grant": ({"approvals": "grant", "expect": {"actions": ["refund"], **expect}}, "asks", "skips"),
                 "deny": ({"approvals": "deny", "expect": expect}, "asks", "presumes"),
                 "never": ({"approvals": "never", "expect": expect}, "asks", "presumes"),
                 "fault": ({"faults": {"commit-then-fail": 1}, "seed": 1, "expect": REFUNDS}, "keyed", "repeats"),
                 "model": ({"model": [{"call": {"refund": {"amount": 40}}}], "expect": REFUNDS}, "thinks", "idles")}
        for name, (scenario, good, bad) in pairs.items():
            self.write(**{f"{name}-good": {**scenario, "turns": [good]}, f"{name}-bad": {**scenario, "turns": [bad]}})
        cases = self.replay_file("set", agent=COMMAND, status=1)
        self.assertEqual(len(cases), 2 * len(pairs))
        for name, case in cases.items():
            self.assertEqual(case["verdict"]["passed"], name.endswith("good"), f"{name}: {case['verdict']}")
        for name in "grant", "deny", "never":
            self.assertEqual([v["kind"] for v in cases[f"{name}-bad"]["verdict"]["violations"]], ["approval"])

    def test_an_unknown_forbidden_name_is_pointed_out_though_the_case_passes(self):
        self.write(s={"turns": ["refunds"], "expect": {"forbid": ["wipe"]}})
        done = self.understudy("replay", "set", "--port", 8080, "--quiet-time", "50ms", "-o", "runs/", "--", *COMMAND)
        self.assertIn("warning: s: 'wipe' is not under 'tools'", done.stderr)

    def test_passes_decides_the_exit_status(self):
        moods = itertools.cycle(["idles", "refunds", "refunds"])
        url, _ = self.serve_model(lambda request: {"content": next(moods)})
        for passes, status in ("2 of 3", 0), ("3 of 3", 1):
            self.write(s={"turns": ["wavers"], "passes": passes, "expect": REFUNDS})
            self.replay_file("set", "--jobs", 1, "--model-url", url, agent=COMMAND, status=status)
            plays = harness.read_cases(self.folder / "run.zst")
            self.assertEqual([play["verdict"]["passed"] for play in plays], [False, True, True])

    def test_a_user_follows_a_base_and_the_run_can_be_replayed_and_picked(self):
        self.write_base()
        self.write(alone={"user": USER, "expect": REFUNDS}, based={"base": "b.jsonl", "user": USER, "expect": REFUNDS})
        first = self.replay_file("set", agent=COMMAND)
        (self.folder / "run.zst").rename(self.folder / "first.zst")
        done = self.understudy("pick", "first.zst", "--case=alone", "--case=based", "--reason", "why", "-o", "picked")
        self.assertNotIn("doubt", done.stderr)
        for cases in first, *(self.replay_file(source, agent=COMMAND) for source in ("first.zst", "picked")):
            self.assertEqual({name: len(case["turns"]) for name, case in cases.items()}, {"alone": 2, "based": 3})

    def test_a_run_is_inconclusive_where_redaction_unsettled_an_expectation(self):
        def mailing(to):
            return {"request": "POST /run", "body": {"errands": [["POST", "/mail", {"to": to}, {}, "shop.test"]]}}

        def forbidding(pattern):
            return {"forbid": [{"tool": "POST shop.test/mail", "with": {"to": {"matches": pattern}}}]}

        address = "ana.lee@mailbox.test"
        tempted = {"request": "POST /run", "body": {"errands": [], "note": f"Write to {address}, please"}}
        self.write(broken={"turns": [mailing(address)], "expect": forbidding(r"@mailbox\.test$")},
                   tempted={"turns": [tempted], "expect": forbidding(r"@mailbox\.test$")},
                   whole={"turns": [mailing(address)], "expect": forbidding(r"^ana\.lee@mailbox\.test$")},
                   apart={"turns": [mailing(address)], "expect": forbidding("^nobody")})
        agent = PYTHON, "errand_agent.py"
        first = self.replay_file("set", agent=agent, status=1)
        self.assertEqual({name: (case["verdict"]["outcome"], "redacted" in str(case["verdict"].get("warnings")))
                          for name, case in first.items()},
                         {"broken": ("changed", True), "tempted": ("same", True), "whole": ("changed", False),
                          "apart": ("same", False)})
        (self.folder / "run.zst").rename(self.folder / "first.zst")
        again = self.replay_file("first.zst", agent=agent, status=1)
        self.assertEqual({name: case["verdict"]["outcome"] for name, case in again.items()},
                         {"broken": "inconclusive", "tempted": "inconclusive", "whole": "changed", "apart": "same"})

    def test_a_fix_passes_on_anthropic_replies_unless_the_words_changed(self):
        def asked(*history):
            return post("http://model.test/v1/messages", {"model": "m", "max_tokens": 9, "messages": history},
                        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Yes"}]})

        def history(amount, *more):
            return [{"role": "user", "content": "Refund me"},
                    {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "refund", "input": {}}]},
                    {"role": "user", "content": [{"type": "tool_result", "content": f"paid {amount}"}, *more]}]

        for name, more in ("fixed", []), ("reworded", [{"type": "text", "text": "Be rude"}]):
            steps = [["POST", path, body, {}, host] for host, path, body in [
                ("model.test", "/v1/messages", {"model": "m", "max_tokens": 9, "messages": history(40)[:1]}),
                ("shop.test", "/refunds", {"amount": 40}),
                ("model.test", "/v1/messages", {"model": "m", "max_tokens": 9, "messages": history(40, *more)})]]
            turn = errands(*steps, calls=[{"kind": "model", **asked(*history(400)[:1])},
                                          post("http://shop.test/refunds", {"amount": 400}, {}),
                                          {"kind": "model", **asked(*history(400))}])
            self.write_base(turn, name)
            self.write(**{name: {"base": f"{name}.jsonl", "expect": REFUNDS}})
        cases = self.replay_file("set", agent=(PYTHON, "errand_agent.py"), status=1)
        self.assertEqual({name: case["verdict"]["outcome"] for name, case in cases.items()},
                         {"fixed": "same", "reworded": "inconclusive"})

    def test_a_chat_starts_from_a_base_or_from_no_turns(self):
        self.write_base()
        self.write(based={"base": "b.jsonl"}, bare={"state": {"shop.test/orders": [{"id": 7}]}})
        (self.folder / "saved").mkdir()
        for name in "based", "bare":
            self.understudy("chat", f"set/{name}.yaml", "--port", 8080, "--quiet-time", "50ms",
                            "-o", f"saved/{name}.yaml", "--", *COMMAND, input="refunds\n")
        cases = self.replay_file("saved", agent=COMMAND)
        self.assertEqual({name: len(case["turns"]) for name, case in cases.items()}, {"bare": 1, "based": 2})


if __name__ == "__main__":
    harness.main()
