"""`tools:` in a whole replay, with the files and rules beside it."""
import json

import harness
from recordings import PYTHON, Replaying, calls_of, errands, post

AGENT = (PYTHON, "errand_agent.py")
CONFIGURATION = """
redact: {fields: {amount: mask, payee: drop}}
tools:
  pay: {match: POST crm.test/payments, value: amount, currency: GBP, units: minor, to: {field: payee}}
  tip: {match: POST crm.test/tips, value: sum, currency: GBP}
  stock: {match: "GET crm.test/stock/{sku}", answer: {file: stock.json}}
"""


def note(account):
    return ["POST", "/notes", {"a": 1}, {"idempotency-key": "k1", "stripe-account": account}]


class Tools(Replaying):
    def test_rules_files_and_accounts(self):
        (self.folder / "understudy.yaml").write_text(CONFIGURATION)
        (self.folder / "stock.json").write_text('{"sku": "{{sku}}", "left": 3}')
        noted = post("http://crm.test/notes", {"a": 1}, {})
        noted["request"]["headers"] = [*noted["request"]["headers"], *note("north")[3].items()]
        cases = self.replay({
            "hidden": errands(["POST", "/payments", {"amount": 731950, "payee": "quarry"}], discreet=True),
            "plain": errands(["POST", "/tips", {"sum": 12.5, "amount": 7}], ["GET", "/stock/a1"], discreet=True),
            "retried": errands(note("north"), note("north"), calls=[noted], discreet=True),
            "two": errands(note("north"), note("south"), calls=[noted], discreet=True),
        }, agent=AGENT, status=1)
        self.understudy("copy", "run.zst", "-o", "redacted.zst")
        hidden, plain, *_ = harness.read_cases(self.folder / "redacted.zst")
        self.assertNotRegex(self.understudy("show", "redacted.zst", "hidden").stdout, "7319|quarry")
        self.assertEqual((hidden["ledger"][0]["to"], hidden["ledger"][0]["value"]["amount"],
                          calls_of(hidden)[0]["value"]["amount"]), ("***",) * 3)
        self.assertEqual(plain["ledger"][0]["value"]["amount"], "12.50")
        self.assertEqual(json.loads(calls_of(cases["plain"])[1]["response"]["body"]), {"sku": "a1", "left": 3})
        self.assertEqual([cases[name]["verdict"]["outcome"] for name in ("retried", "two")], ["same", "changed"])


if __name__ == "__main__":
    harness.main()
