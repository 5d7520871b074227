"""Each budget, with an agent that keeps to it and one that does not."""
import json

import harness
from programs import parrot_model
from recordings import PYTHON, Replaying, calls_of, errands, post

AGENT = (PYTHON, "errand_agent.py")
CONFIG = """
tools: {pay: {match: POST crm.test/payments, value: amount, risk: irreversible}}
hosts: {model.test: {input_price: 100, output_price: 1000}}
"""
ASKED = {"model": "m", "messages": [{"role": "user", "content": "hello"}]}
ASK = ["POST", "/v1/chat/completions", ASKED, {}, "model.test"]
REPLY = {"choices": [{"message": {"content": "hi"}}], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


def pay(amount, currency="GBP", key=None):
    return ["POST", "/payments", {"amount": amount, "currency": currency}, {"idempotency-key": key} if key else {}]


def close(order):
    return ["POST", f"/orders/{order}/close", {"by": "agent"}]


def as_recorded(*listed):
    """A turn in which production made these very calls."""
    calls = [{"kind": "model", **post("http://model.test" + e[1], e[2], REPLY)} if e is ASK else
             post("http://crm.test" + e[1], e[2], {}) for e in listed if e != "wait"]
    return errands(*listed, calls=calls, discreet=True)


def overruns(case):
    return [v["detail"] for v in case["verdict"]["violations"] if v["kind"] == "budget"]


class Budgets(Replaying):
    def play(self, turns, *options, config=""):
        (self.folder / "understudy.yaml").write_text(CONFIG + config)
        return self.replay(turns, *options, agent=AGENT, status=1)

    def test_the_call_that_would_pass_a_budget_is_refused(self):
        cases = self.play({
            "calls": as_recorded(*[close(1)] * 200),
            "within": as_recorded(pay(0.1), pay(0.2), close(1), close(1), ASK),
            "value": as_recorded(pay(0.1), pay(0.21), close(1)),
            "retried": errands(pay(0.3, key="k"), pay(0.3, key="k")),
            "foreign": as_recorded(pay(0.01, "USD")),
            "unreadable": as_recorded(pay("a lot")),
            "records": as_recorded(close(1), close(2), close(3), close(4)),
            "tokens": as_recorded(ASK, ASK),
        }, "--budget", "calls=5", config="budgets: {calls: 99, value: 0.30 GBP, records: 3, tokens: 1100, time: 60s}")
        self.assertEqual({id_: overruns(case) for id_, case in cases.items()}, {
            "calls": ["calls: POST crm.test would take the case to 6, past its budget of 5"],
            "within": [], "retried": [],
            "value": ["value: pay of 0.21 GBP would take the case to 0.31 GBP, past its budget of 0.30 GBP"],
            "foreign": ["value: pay of 0.01 USD is in a currency that has no budget"],
            "unreadable": ["value: pay names no sum that can be read, so it cannot be held to the budget"],
            "records": ["records: POST crm.test would take the case to 4, past its budget of 3"],
            "tokens": ["tokens: a model call would take the case to 2200, past its budget of 1100"]})
        self.assertTrue(cases["within"]["verdict"]["passed"])
        self.assertEqual(cases["within"]["verdict"]["blast"], {
            "calls": 5, "actions": 4, "irreversible": 2, "records": 3, "messages": 0, "input_tokens": 1000,
            "output_tokens": 100, "value": [{"amount": "0.30", "currency": "GBP"}],
            "hosts": ["crm.test", "model.test"]})
        self.assertEqual(cases["retried"]["verdict"]["blast"]["actions"], 1)
        self.assertEqual(calls_of(cases["value"])[1]["response"]["status"], 403)
        self.assertEqual(len(cases["value"]["ledger"]), 1)
        for id_ in ("calls", "value", "tokens"):
            verdict = cases[id_]["verdict"]
            self.assertEqual((verdict["outcome"], verdict["differences"]), ("inconclusive", []), json.dumps(verdict))
        self.assertIn("5 calls to 2 hosts, 4 actions (2 irreversible), 3 records, 0.30 GBP, 1000 tokens in and 100 out",
                      self.understudy("show", "run.zst", "within").stdout)

    def test_cost_and_time(self):
        cases = self.play({"cheap": as_recorded(ASK), "dear": as_recorded(ASK, ASK)}, "--budget", "cost=0.2")
        self.assertTrue(cases["cheap"]["verdict"]["passed"])
        self.assertEqual(overruns(cases["dear"]),
                         ["cost: a model call would take the case to 0.4, past its budget of 0.2"])
        stuck = self.play({"stuck": as_recorded("wait")}, "--budget", "time=100ms")["stuck"]
        self.assertEqual(overruns(stuck), ["time: the agent was still at work after its budget of 0.1 s"])
        self.assertEqual(stuck["verdict"]["outcome"], "inconclusive")

    def test_nothing_goes_to_a_live_model_past_the_budget(self):
        model = parrot_model.start(self)
        case = self.play({"c": as_recorded(ASK, ASK, ASK)}, "--budget", "tokens=1105", "--model-url", model.url)["c"]
        self.assertIn("would take the case to an estimated", overruns(case)[0])
        self.assertEqual(model.calls, 1)

    def test_a_budget_that_cannot_work_is_named_at_the_start(self):
        (self.folder / "cases.jsonl").write_text('{"type":"header","format":1,"redacted":true}\n' + json.dumps(
            {"type": "case", "id": "c", "turns": [as_recorded()]}) + "\n")
        for budget, status, said in [("cost=1", 2, "needs a price"), ("call=1", 2, "did you mean 'calls'"),
                                     ("time=0", 2, "a duration above zero"), ("value=5", 0, "no tool has a 'value'")]:
            done = self.understudy("replay", "cases.jsonl", "--port", 8080, "--quiet-time", "20ms", "--budget", budget,
                                   "--force", "-o", "run.zst", "--", *AGENT, status=status)
            self.assertIn(said, done.stderr)


if __name__ == "__main__":
    harness.main()
