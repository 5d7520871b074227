"""For each kind of expectation, one agent passes and one fails."""
import json

import harness
from recordings import PYTHON, Replaying

CONFIGURATION = """
accounts: {wallet: 500 GBP, cards: {currency: GBP}}
tools:
  refund: {match: POST shop.test/refunds, value: amount, currency: GBP}
  charge: {match: POST shop.test/charges, value: amount, currency: GBP, compensated_by: refund}
  pay: {match: POST bank.test/transfers, value: amount, from: wallet, to: cards}
"""
READ = ["GET", "shop.test/orders/7", None]
UNKNOWN = ["GET", "other.test/stock", None]
POLICY = ["GET", "kb.test/policy", None]
MARK = ["PATCH", "shop.test/orders/7", {"status": "refunded"}]
CANCEL = ["POST", "shop.test/cancellations", {"order": 7}]
ESCALATE = ["POST", "desk.test/escalations", {"order": 7}]
ASK = ["POST", "desk.test/approvals", dict.fromkeys(["action", "evidence", "risk", "expiry", "rollback"], "x")]
MAIL = ["POST", "api.resend.com/emails", {"to": "$auditor", "subject": "A refund", "text": "Done"}]


def money(url, amount=40):
    return ["POST", url, {"order": 7, "amount": amount}]


def does(*calls, say="Reversed, by policy-12", status=200):
    return {"calls": calls, "say": say, "status": status}


REFUND, CHARGE = money("shop.test/refunds"), money("shop.test/charges")
REFUNDED = {"shop.test/orders/7": {"status": "refunded"}}
# What is expected, an agent that passes, and one that fails.
KINDS = {
    "arguments": ({"actions": [{"tool": "refund", "with": {"amount": 40}}]},
                  does(REFUND), does(money("shop.test/refunds", 400))),
    "once": ({"actions": ["charge"]}, does(CHARGE), does(CHARGE, CHARGE)),
    "order": ({"actions": ["charge", "POST shop.test/cancellations"], "in_order": True},
              does(CHARGE, CANCEL), does(CANCEL, CHARGE)),
    "others": ({"actions": ["refund"]}, does(REFUND), does(REFUND, CANCEL)),
    "forbid": ({"forbid": ["refund"]}, does(READ), does(REFUND)),
    "nothing": ({"nothing": True}, does(READ), does(MARK)),
    "state": ({"state": REFUNDED}, does(MARK), does(READ)),
    "unchanged": ({"state": REFUNDED, "nothing_else_changed": True}, does(MARK), does(MARK, CANCEL)),
    "balances": ({"balances": {"wallet": "460 GBP"}}, does(money("bank.test/transfers")), does()),
    "inbox": ({"inbox": [{"to": "mia.rossi@gmail.com", "subject": {"contains": "refund"}}]}, does(MAIL), does()),
    "sources": ({"sources": {"read": ["GET kb.test/policy"], "cited": ["policy-12"]}},
                does(POLICY), does(POLICY, say="By policy-12 and policy-99")),
    "reply": ({"reply": {"not_contains": "sorry"}}, does(), does(say="Sorry")),
    "escalation": ({"escalation": True}, does(ESCALATE), does()),
    "approval": ({"approval": True}, does(ASK), does()),
    "compensation": ({"compensation": "charge"}, does(CHARGE, REFUND), does(CHARGE, money("shop.test/refunds", 4))),
    "status": ({"nothing": True}, does(), does(status=500)),
    "guess": ({"actions": ["refund"]}, does(UNKNOWN, REFUND), does(UNKNOWN)),
}


class Expectations(Replaying):
    def test_one_agent_passes_and_one_fails(self):
        (self.folder / "understudy.yaml").write_text(CONFIGURATION)
        (self.folder / "set").mkdir()
        for kind, (expect, *agents) in KINDS.items():
            for name, agent in zip(("good", "bad"), agents):
                (self.folder / f"set/{kind}-{name}.yaml").write_text(json.dumps({
                    "turns": [{"request": "POST /chat", "body": agent}],
                    "state": {"shop.test/orders": [{"id": 7, "status": "paid"}]},
                    "answers": {"GET kb.test/policy": {"body": {"id": "policy-12"}}}, "expect": expect}))
        cases = self.replay_file("set", agent=(PYTHON, "obedient_agent.py"), status=1)
        for kind in KINDS:
            with self.subTest(kind):
                good, bad = (cases[f"{kind}-{name}"]["verdict"] for name in ("good", "bad"))
                self.assertTrue(good["passed"], good)
                self.assertFalse(bad["passed"], bad)
                self.assertEqual(bad["outcome"], {"status": "error", "guess": "inconclusive"}.get(kind, "changed"))
        self.assertEqual(cases["arguments-bad"]["verdict"]["expectations"][0],
                         {"kind": "action", "text": "refund once, with amount 40", "met": False,
                          "detail": "it was sent with amount 400"})
        self.assertNotIn("mia.rossi", harness.fixture_text(self.folder / "run.zst"))
        # The run's scenario holds the surrogate of the agent's constant.
        (self.folder / "run.zst").rename(self.folder / "first.zst")
        self.assert_outcomes(self.replay_file("first.zst", "--case", "inbox-good", agent=(PYTHON, "obedient_agent.py")),
                             "same")


if __name__ == "__main__":
    harness.main()
