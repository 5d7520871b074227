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


if __name__ == "__main__":
    harness.main()
