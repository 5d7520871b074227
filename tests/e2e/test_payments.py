"""Stripe's own SDK pays and refunds in the sandbox, where only the sink answers."""
import json
import shutil
from pathlib import Path

import harness
from recordings import Replaying, calls_of, result_of, task

TOOLS = {"pay": {"match": "POST api.stripe.com/v1/payment_intents", "value": "amount", "compensated_by": "refund"},
         "refund": {"match": "POST api.stripe.com/v1/refunds", "risk": "irreversible", "value": "amount",
                    "approval_above": "100 GBP"}}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def record(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


def collection(path, name, sent, needed, shown):
    def gives(schema):
        return {"200": {"description": "", "content": {"application/json": {"schema": schema}}}}

    one = record(id=TEXT, object={"enum": [name]}, **shown)
    page = record(object={"enum": ["list"]}, data={"type": "array", "items": one}, has_more={"type": "boolean"})
    form = {"application/x-www-form-urlencoded": {"schema": {**record(**sent), "required": needed}}}
    return {path: {"get": {"responses": gives(page)},
                   "post": {"operationId": f"create_{name}", "requestBody": {"content": form},
                            "responses": gives(one)}},
            path + "/{id}": {"get": {"parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}],
                                     "responses": gives(one)}}}


PAYMENT, REFUND = {"amount": WHOLE, "currency": TEXT}, {"amount": WHOLE, "payment_intent": TEXT}
CONTRACT = {"openapi": "3.0.3", "info": {"title": "Payments", "version": "1"}, "paths": {
    **collection("/v1/payment_intents", "payment_intent", PAYMENT, list(PAYMENT), PAYMENT),
    **collection("/v1/refunds", "refund", REFUND, ["payment_intent"], {**REFUND, "currency": TEXT})}}


class Payments(Replaying):
    parent = harness.SDKS

    def pay_and_refund(self, **settings):
        shutil.copy(Path(__file__).parent / "sdks/programs/payments.mjs", self.folder)
        (self.folder / "understudy.yaml").write_text(json.dumps(settings))
        case = self.replay({"new": task("pay", {})}, agent=("node", "payments.mjs"), status=1)["new"]
        seen = result_of(case)
        self.assertNotIn("failure", seen)
        self.assertEqual(case["verdict"].get("violations", []), [])
        self.assertIn("extra pay", self.printed)

        self.assertEqual((seen["payment"]["amount"], seen["payment"]["currency"]), (5000, "gbp"))
        self.assertEqual([seen["retried"], seen["paymentRead"], *seen["payments"]], [seen["payment"]] * 3)
        self.assertEqual(seen["partRead"], seen["part"])
        self.assertCountEqual(seen["refunds"], [seen["part"], seen["rest"]])
        self.assertEqual([(seen[name]["amount"], seen[name]["currency"]) for name in ["part", "rest"]],
                         [(1250, "gbp"), (3750, "gbp")])
        self.assertEqual((seen["otherBody"], seen["tooMuch"]), ("400 idempotency_error", "400 amount_too_large"))

        self.assertEqual([(calls_of(case)[entry["call"] - 1]["tool"], entry["from"], entry["to"], entry["value"])
                          for entry in case["ledger"]],
                         [("pay", "payer", "payee", {"amount": "50.00", "currency": "GBP"}),
                          ("refund", "payee", "payer", {"amount": "12.50", "currency": "GBP"}),
                          ("refund", "payee", "payer", {"amount": "37.50", "currency": "GBP"})])
        self.assertRegex(self.understudy("show", "run.zst").stdout, r"payee\W+0\.00 GBP")

    def test_under_a_contract(self):
        (self.folder / "contract.json").write_text(json.dumps(CONTRACT))
        self.pay_and_refund(hosts={"api.stripe.com": {"openapi": "contract.json"}},
                            tools={**TOOLS, "pay": {**TOOLS["pay"], "match": "create_payment_intent"}})

    def test_with_no_contract(self):
        self.pay_and_refund(tools=TOOLS)

    def test_capture_names_calls_too(self):
        def entry(url, second, lasts_ms):
            body = {"mimeType": "application/x-www-form-urlencoded", "text": "amount=1000&currency=gbp"}
            return {"startedDateTime": f"2026-01-01T00:00:0{second}Z", "time": lasts_ms,
                    "request": {"method": "POST", "url": url, "headers": [{"name": "Content-Type",
                                                                           "value": body["mimeType"]}],
                                "postData": body},
                    "response": {"status": 200, "headers": [], "content": {"text": "{}"}}}

        entries = [entry("http://agent.test:8080/run", 0, 5000), entry("https://api.stripe.com/v1/refunds", 1, 10),
                   entry("https://shop.test/quotes", 2, 10)]
        (self.folder / "day.har").write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
        (self.folder / "understudy.yaml").write_text(
            json.dumps({"tools": {**TOOLS, "quote": {"match": "shop.test/quotes", "risk": "read"}}}))
        self.understudy("capture", "-r", "day.har", "--port", 8080, "-o", "day.zst")
        [case] = harness.read_cases(self.folder / "day.zst")
        self.assertEqual([(call["tool"], call["kind"], call.get("value")) for call in calls_of(case)],
                         [("refund", "write", {"amount": "10.00", "currency": "GBP"}), ("quote", "read", None)])
        self.assertIn(case["id"][:6], self.understudy("ls", "day.zst", "--tool", "quote").stdout)


if __name__ == "__main__":
    harness.main()
