"""`ignore:` and --propose-ignores."""
import harness
from recordings import JSON, PYTHON, Replaying, calls_of, get, post


def production():
    refund = post("http://shop.test/orders/7/refund", {"amount": 40, "lines": [{"by": "ash"}, {"by": "ash"}]}, {})
    refund["request"]["headers"] = JSON + [["pod", "ash"]]
    asked = {"model": "m", "messages": [{"role": "user", "content": "go"}], "metadata": {"pod": "ash"}}
    said = {"choices": [{"message": {"role": "assistant", "content": "ok"}}]}
    order = get("http://shop.test/orders/7?via=ash", headers=JSON, body='{"status":"paid"}')
    return {**post("http://agent.test/run", {}, {"result": "paid", "served_by": "ash"}),
            "calls": [{"kind": "read", **order},
                      {"kind": "model", **post("http://model.test/v1/chat/completions", asked, said)},
                      {"kind": "write", **refund}]}


class Noise(Replaying):
    def play(self, amount, *options, status):
        agent = (PYTHON, "noisy_agent.py", "elm", amount)
        return self.replay({"c": production()}, *options, agent=agent, status=status)["c"]

    def configure(self, text):
        (self.folder / "understudy.yaml").write_text(text)

    def test_the_proposal_hides_noise_and_no_real_change(self):
        self.play(41, "--propose-ignores", status=1)
        self.assertRegex(self.printed, r'# - \{field: "amount".*looks like money')
        self.assertIn('- {field: "lines[*].by", tool: "POST shop.test/orders/*/refund"}  '
                      '# 2 times, such as "ash" → "elm"', self.printed)
        self.configure(self.printed[self.printed.index("\nignore:"):])

        case = self.play(40, status=0)
        self.assertEqual(case["verdict"]["outcome"], "same")
        self.assertEqual({call["answered_by"] for call in calls_of(case)}, {"recording"})
        self.assertEqual(sorted(field["field"] for d in case["verdict"]["ignored"] for field in d["fields"]),
                         ["?via", "header pod", "lines[0].by", "lines[1].by", "metadata.pod", "served_by"])
        self.assertIn("ignored 6 differences in 1 case: ", self.printed)
        self.assertIn('ignored in GET /orders/7?via=elm  ?via: "ash" → "elm"',
                      self.understudy("show", "run.zst", "c").stdout)

        differences = self.play(400, status=1)["verdict"]["differences"]
        self.assertEqual([field["field"] for d in differences for field in d["fields"]], ["amount"])

    def test_a_rule_keeps_to_its_scope_and_one_on_a_value_is_warned_of(self):
        self.configure("""
tools:
  refund: {match: POST shop.test/orders/*/refund, value: amount, currency: GBP}
  cancel: {match: POST shop.test/orders/*/cancel}
ignore:
  - {field: [amount, header POD], tool: refund}
  - {field: lines, tool: cancel}
  - {field: lines, host: other.test}
  - {field: [lines, served_by, "**.pod"], in: prompts}
  - {field: "?via", host: "*.test"}
""")
        verdict = self.play(41, status=1)["verdict"]
        self.assertEqual(sorted(field["field"] for d in verdict["ignored"] for field in d["fields"]),
                         ["?via", "amount", "header pod", "metadata.pod"])
        warned = self.understudy("replay", "cases.jsonl", "--allow-raw", "--port", 8080, "-o", "x.zst", "--", "false",
                                 status=2).stderr
        self.assertIn("ignoring amount can hide a change in the value of refund", warned)

    def test_bad_rules_are_refused_with_their_place(self):
        for rules, problem in [('["**"]', "would ignore everything"), ("[{tool: refund}]", "would ignore everything"),
                               ("[{field: a, in: bodies}]", "calls, prompts or replies"),
                               ("{a: b}", "must hold a list"),
                               ("[{field: a, in: replies, host: a.test}]", "a reply has neither")]:
            self.configure(f"ignore: {rules}\n")
            said = self.understudy("replay", "none", status=2).stderr
            self.assertRegex(said, f"understudy.yaml:1:.*{problem}")


if __name__ == "__main__":
    harness.main()
