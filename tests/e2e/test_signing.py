"""`--sign`, against agents that check signatures with code of their own."""
import json

import harness
from recordings import JSON, PYTHON, Replaying, request

SECRET = "whsec_b25seSBmb3IgdGVzdHM="
AGENT = (PYTHON, "webhooks.py")
EVENT = json.dumps({"type": "refund.created", "note": "für Zoë"}, ensure_ascii=False)
FORM = [["content-type", "application/x-www-form-urlencoded; charset=utf-8"]]
PROXIED = [["x-forwarded-proto", "https"], ["x-forwarded-host", "public.test, inner.test"]]


def hook(target, headers, body=EVENT, more=JSON):
    return {"request": request("POST", f"http://agent.test/{target}", [*more, *headers.items()], body=body),
            "response": {"status": 204, "headers": []}}


HOOKS = {
    "stripe": hook("stripe", {"Stripe-Signature": "t=1600000000,v1=00,v0=00"}),
    "github": hook("github", {"X-Hub-Signature-256": "sha256=00", "X-Hub-Signature": "sha1=00"}),
    "shopify": hook("shopify", {"X-Shopify-Hmac-Sha256": "AA=="}, body=""),
    "slack": hook("slack", {"X-Slack-Signature": "v0=00", "X-Slack-Request-Timestamp": "1600000000"}),
    "svix": hook("svix", {"svix-id": "msg_1", "svix-timestamp": "1600000000", "svix-signature": "v1,AA=="}),
    "standard": hook("standard", {"webhook-id": "msg_2", "webhook-timestamp": "1", "webhook-signature": "v1,AA=="}),
    "twilio-form": hook("twilio?b=2&a=1", {"X-Twilio-Signature": "AA=="},
                        "To=%2B1&Body=a+b&city=&Tag=z&Tag=a&Tag=z&ToCity=x", FORM + PROXIED),
    "twilio-json": hook("twilio?bodySHA256=00&a=1", {"X-Twilio-Signature": "AA=="}, more=JSON + PROXIED),
    "plain": hook("plain", {"X-Plain": "00"}),
    "custom": hook("custom", {"X-Custom": "00"}),
    "unsigned": hook("unsigned", {}),
}
SCHEMES = ["stripe", "github", "Shopify", "slack", "svix", "twilio", "hmac:X-Plain",
           "hmac:X-Custom:SHA512:base64:v%3D1,mac="]


class Signing(Replaying):
    parent = harness.SDKS

    def send(self, hooks, *options, agent=AGENT, status=0):
        return self.replay(hooks, "--env", f"SIGNING={SECRET}", *options, agent=agent, status=status)

    def test_every_scheme_satisfies_its_check_and_nothing_of_it_is_stored(self):
        cases = self.send(HOOKS, *(f"--sign={scheme}={SECRET}" for scheme in SCHEMES))
        self.assert_outcomes(cases, "same")
        self.assertNotIn(SECRET[6:], harness.fixture_text(self.folder / "run.zst"))
        for id_, turn in HOOKS.items():
            self.assertEqual(cases[id_]["turns"][0]["request"]["headers"], [*map(list, turn["request"]["headers"])])

    def test_a_refusal_names_the_scheme_or_the_secret(self):
        cases = self.send(HOOKS, "--sign", "slack=another", status=1)
        reasons = {id_: case["verdict"].get("reason") for id_, case in cases.items()}
        self.assertIn("status 400; its stripe-signature no longer fits, so renew it with --sign stripe=",
                      reasons["stripe"])
        self.assertIn("--sign standard-webhooks=", reasons["standard"])
        self.assertIn("check that the agent has the secret", reasons["slack"])
        self.assertIn("--header", reasons["plain"])

    def test_the_configuration_holds_secrets_and_an_origin(self):
        (self.folder / "understudy.yaml").write_text(
            f"agent:\n  sign:\n    twilio:https://public.test/: {SECRET}\n    github: replaced by the flag\n")
        direct = hook("twilio", {"X-Twilio-Signature": "AA=="}, "Body=hi", FORM)
        self.assert_outcomes(self.send({"a": direct, "b": HOOKS["github"]}, "--sign", f"github={SECRET}"), "same")

    def test_the_stripe_package_accepts_a_redacted_event(self):
        event = json.dumps({"object": "event", "data": {"email": "ana.rossi@mail.test"}})
        self.send({"a": hook("stripe", {"Stripe-Signature": "t=1,v1=00"}, event)}, status=1)
        self.understudy("copy", "cases.jsonl", "-o", "redacted.zst")
        cases = self.replay_file("redacted.zst", "--env", f"SIGNING={SECRET}", "--sign", f"stripe={SECRET}",
                                 agent=("node", "stripe_webhooks.mjs"))
        self.assert_outcomes(cases, "same")
        self.assertNotIn("ana.rossi", json.dumps(cases))

    def test_a_mistake_is_refused_without_showing_the_secret(self):
        (self.folder / "cases.jsonl").write_text('{"type": "header", "format": 1}\n')
        for *signs, cause in [("hunter2", "a scheme and a secret"), ("stripe=", "a scheme and a secret"),
                              ("hunter2=stripe", "does not know"), ("svix=hunter2!", "base64"),
                              ("hmac=hunter2", "name of a header"), ("hmac:X:md4=hunter2", "hash"),
                              ("hmac:X:sha1:octal=hunter2", "encoding"), ("hmac:X:::%0A=hunter2", "prefix"),
                              ("slack:x=hunter2", "nothing after"), ("slack=hunter2", "slack=b", "twice")]:
            said = self.understudy("replay", "cases.jsonl", "--port", 8080, *(f"--sign={sign}" for sign in signs),
                                   "-o", "run.zst", "--", "true", status=2).stderr
            self.assertIn(cause, said.splitlines()[0])
            self.assertNotIn("hunter2", said)


if __name__ == "__main__":
    harness.main()
