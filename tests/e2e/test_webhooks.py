"""`webhooks:`, delivered to agents that act on them, wait for them, and fail them."""
import json
import os

import harness
from recordings import PYTHON, Replaying, calls_of, errands, post

AGENT = (PYTHON, "errand_agent.py")
SECRET = "whsec_b25seSBmb3IgdGVzdHM="
CONFIGURATION = """
tools:
  refund: {match: POST crm.test/refunds, risk: irreversible}
  declined: {answer: {body: {data: {declined: null}, errors: [{message: "no"}]}}}
webhooks:
  refunded:
    tool: refund
    path: /note
    sign: svix
    headers: {x-event: "refund of {{request.amount}}"}
    body:
      id: "{{event.id}}"
      created: "{{event.time}}"
      data: "{{answer}}"
      items: [1, "{{request.amount}}", "why: {{ request.why }}", "{{answer.absent?}}"]
  audited: {tool: refund, path: /ok, body: "{{request}}"}
  texted:
    match: POST crm.test/texts/{to}
    path: /ok
    headers: {content-type: application/x-www-form-urlencoded}
    body: {To: "{{request.to}}", Body: a&b}
  awaited: {match: POST crm.test/jobs, path: /wake, body: {}, also_recorded: true}
  failed: {match: POST crm.test/failures, path: /fail, body: {}, also_recorded: true}
  dropped: {match: POST crm.test/drops, path: /drop, body: {}}
  paid: {tool: declined, path: /ok, body: {}}
  unfilled: {match: POST crm.test/gaps, path: /ok, body: ["{{answer.absent}}"]}
"""
ASKED = {"amount": 40, "why": 'a "late"\nparcel {{answer}}'}
REFUND = ["POST", "/refunds", ASKED, {"idempotency-key": "k1"}]


def webhooks_of(case):
    return case["turns"][0].get("webhooks", [])


def action(name, recorded=False):
    calls = [post(f"http://crm.test/{name}", {"a": 1}, {})] if recorded else []
    return errands(["POST", f"/{name}", {"a": 1}], *["wait"] * (name == "jobs"), calls=calls, discreet=True)


class Webhooks(Replaying):
    parent = harness.SDKS

    def configure(self, text):
        (self.folder / "understudy.yaml").write_text(text)

    def test_actions_trigger_their_webhooks(self):
        self.configure(CONFIGURATION)
        made = post("http://crm.test/refunds", ASKED, {"id": "re_1"})
        options = ("--sign", f"svix={SECRET}", "--quiet-time", "250ms")
        cases = self.replay({
            "new": errands(REFUND, REFUND, ["POST", "/texts/7", {"a": 1}], discreet=True),
            "unchanged": errands(REFUND, calls=[made], discreet=True),
            "declined": errands(["POST", "/graphql", {"query": "mutation { declined }"}], discreet=True),
            "waits": action("jobs", recorded=True), "fails": action("failures", recorded=True),
            "drops": action("drops"), "lacks": action("gaps"),
        }, *options, "--jobs", 3, agent=AGENT, status=1)
        refunded, audited, texted = (delivery["request"] for delivery in webhooks_of(cases["new"]))
        event, answer = json.loads(refunded["body"]), json.loads(calls_of(cases["new"])[0]["response"]["body"])
        self.assertEqual((event["data"], event["items"]), (answer, [1, 40, f"why: {ASKED['why']}", None]))
        self.assertRegex(f"{event['id']} {event['created']!r}", r"^evt_[0-9a-f]{24} \d{10}$")
        self.assertIn(["x-event", "refund of 40"], refunded["headers"])
        self.assertEqual((json.loads(audited["body"]), texted["body"]), (ASKED, "To=7&Body=a%26b"))
        self.assertEqual([json.loads(delivery["response"]["body"])["signature"]
                          for delivery in webhooks_of(cases["new"])], [True, False, False])
        self.assertEqual(json.loads(calls_of(cases["new"])[-1]["request"]["body"]), {"about": answer["id"]})

        verdicts = {name: case["verdict"] for name, case in cases.items()}
        self.assertEqual((verdicts["unchanged"]["outcome"], webhooks_of(cases["unchanged"])), ("same", []))
        self.assertEqual((calls_of(cases["declined"])[0]["answered_by"], webhooks_of(cases["declined"])),
                         ("canned", []))
        self.assertTrue(verdicts["waits"]["passed"])
        self.assertFalse(verdicts["fails"]["passed"])
        self.assertIn("'failed' with status 500", verdicts["fails"]["violations"][0]["detail"])
        self.assertIn("dropped the webhook 'dropped'", verdicts["drops"]["reason"])
        self.assertEqual(verdicts["lacks"]["outcome"], "inconclusive")

        os.rename(self.folder / "run.zst", self.folder / "first.zst")
        again = self.replay_file("first.zst", "--allow-raw", "--case", "new", *options, agent=AGENT)
        self.assert_outcomes(again, "same")
        self.assertEqual(json.loads(webhooks_of(again["new"])[0]["request"]["body"])["id"], event["id"])

    def test_an_endless_round_of_webhooks_is_an_error(self):
        self.configure("webhooks: {looping: {match: POST crm.test/loops, path: /again, body: {}}}")
        case = self.replay({"a": action("loops")}, "--quiet-time", "1ms", agent=AGENT, status=1)["a"]
        self.assertEqual((case["verdict"]["outcome"], len(webhooks_of(case))), ("error", 10))

    def test_the_stripe_package_verifies_the_signature(self):
        self.configure("webhooks:\n" + "".join(
            f"  {name}: {{match: POST api.stripe.com/v1/refunds, path: /stripe, sign: 'stripe={secret}',\n"
            "    body: {object: event, type: refund.created, data: '{{request}}'}}\n"
            for name, secret in (("right", SECRET), ("wrong", "whsec_another"))))
        case = self.replay({"a": errands()}, "--env", f"SIGNING={SECRET}", agent=("node", "stripe_refunder.mjs"),
                           status=1)["a"]
        self.assertEqual([delivery["response"]["status"] for delivery in webhooks_of(case)], [204, 400])
        self.assertEqual([call["request"]["target"] for call in calls_of(case)], ["/v1/refunds", "/v1/charges/ch_1"])
        self.assertIn("secret of 'sign'", case["verdict"]["violations"][0]["detail"])
        self.assertNotIn(SECRET[6:], json.dumps(case))

    def test_a_mistake_is_refused_without_showing_the_secret(self):
        (self.folder / "cases.jsonl").write_text(
            '{"type": "header", "format": 1}\n' + json.dumps({"type": "case", "id": "a", "turns": [errands()]}) + "\n")
        for change, cause in [({"match": None}, "either"), ({"match": None, "tool": "refund"}, "does not have"),
                              ({"body": None}, "'path' and 'body'"), ({"path": "hooks"}, "slash"),
                              ({"body": ["{{reply}}"]}, "not known"), ({"body": ["{{answer"]}, "not closed"),
                              ({"body": '{"a": "{{answer}}"}'}, "one placeholder"), ({"sign": "hunter2"}, "no secret"),
                              ({"sign": "strype=hunter2"}, "does not know"), ({"headers": {"host": "a"}}, "header")]:
            settings = {"match": "POST crm.test/a", "path": "/a", "body": {}, **change}
            self.configure(json.dumps({"webhooks": {"a": {k: v for k, v in settings.items() if v is not None}}}))
            said = self.understudy("replay", "cases.jsonl", "--port", 8080, "--allow-raw", "-o", "run.zst", "--",
                                   "true", status=2).stderr
            self.assertIn(cause, said.splitlines()[0])
            self.assertNotIn("hunter2", said)


if __name__ == "__main__":
    harness.main()
