"""understudy drift."""
import json

import harness
from recordings import JSON, listed_tools, request, tool_call, write_cases


def body(schema):
    return {"content": {"application/json": {"schema": schema}}}


def shape(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
ORDER = shape(["id", "total"], id=TEXT, total=WHOLE, state={"enum": ["open", "paid"]},
              email={"type": "string", "pattern": "@corp[.]test$"}, name={"enum": ["Maria Gonzalez"]},
              lines={"type": "array", "items": shape(sku=TEXT)}, owed={"additionalProperties": WHOLE})
CONTRACT = {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "servers": [{"url": "https://shop.test"}],
            "paths": {
                "/orders": {"post": {"requestBody": body(shape(["total"], total=WHOLE)),
                                     "responses": {"201": body(ORDER), "default": body({})}}},
                "/orders/{id}": {"get": {"parameters": [{"name": "id", "in": "path", "required": True, "schema": TEXT}],
                                         "responses": {"200": body(ORDER)}}}}}
GOOD = {"id": "o1", "total": 5}


def call(line, answer, status=200, sent=None, host="shop.test", **more):
    method, path = line.split()
    return {"request": request(method, f"https://{host}{path}", JSON, body=json.dumps(sent) if sent else ""),
            "response": {"status": status, "headers": JSON, "body": json.dumps(answer)}, **more}


class Drift(harness.Scratch):
    def setUp(self):
        super().setUp()
        (self.folder / "shop.json").write_text(json.dumps(CONTRACT))

    def drift(self, cases, status, options=("--openapi", "shop.json"), **more):
        write_cases(self.folder / "cases.jsonl", cases, **more)
        return self.findings("cases.jsonl", status, options)

    def findings(self, fixture, status, options=("--openapi", "shop.json")):
        self.report = json.loads(self.understudy("drift", fixture, *options, "--format", "json", status=status).stdout)
        return [(f["kind"], f["operation"], f["in"], f["field"], f["calls"], f["example"])
                for f in self.report["findings"]]

    def test_groups_each_kind_and_quotes_no_value(self):
        wrong = {"total": "secret", "state": "secret", "owed": {"secret": "x"}, "secret@corp.test": 1,
                 "lines": [{"sku": "a", "tax": 1}, {"tax": 2}]}
        read = "GET /orders/{id}"
        self.assertCountEqual(self.drift({
            "c1": [call("GET /orders/secret", wrong), call("GET /orders/o1", GOOD), call("GET /orders/o1", {}, 429)],
            "c2": [call("GET /orders/o2?expand=secret", {**GOOD, "lines": [{"tax": 1}]}),
                   call("POST /orders/secret/notes/77", {}), call("POST /orders/o2/notes/n_8", {}),
                   call("POST /orders", GOOD, 200, {"total": 1, "gift": "secret"}),
                   call("POST /orders", {}, 400, {"total": "refused, as the contract says"})],
        }, 1), [
            ("wrong-type", read, "response", "total", 1, "c1"),
            ("wrong-type", read, "response", "owed.*", 1, "c1"),
            ("invalid-value", read, "response", "state", 1, "c1"),
            ("missing-field", read, "response", "id", 1, "c1"),
            ("undocumented-field", read, "response", "*", 1, "c1"),
            ("undocumented-field", read, "response", "lines[].tax", 2, "c1"),
            ("undocumented-status", read, "response", "", 1, "c1"),
            ("undocumented-field", read, "request", "?expand", 1, "c2"),
            ("undocumented-operation", "POST /orders/{id}/notes/{id}", "request", "", 2, "c2"),
            ("undocumented-field", "POST /orders", "request", "gift", 1, "c2"),
            ("undocumented-status", "POST /orders", "response", "", 1, "c2"),
        ])
        text = self.understudy("drift", "cases.jsonl", "--openapi", "shop.json", status=1).stdout
        self.assertIn("response 200: lines[].tax is not documented  (2 calls, as in case c1)", text)
        self.assertNotIn("secret", text + json.dumps(self.report))

    def test_only_real_answers_count(self):
        made_up = [call("GET /orders/o1", {}, answered_by=by) for by in ("stand-in", "state", "contract", "canned")]
        self.assertEqual(self.drift({"c": made_up}, 2), [])
        self.assertEqual(self.report["left_out"]["not_real"], 4)
        self.assertEqual(self.drift({"c": [*made_up, call("GET /orders/o1", {"id": "o1"}, answered_by="tenant")]}, 1),
                         [("missing-field", "GET /orders/{id}", "response", "total", 1, "c")])

    def test_names_hosts_without_a_contract(self):
        cases = {"c": [call("GET /people/7", {}, host="crm.test"), call("GET /orders/o1", GOOD)]}
        (self.folder / "hosts.yaml").write_text("hosts: {shop.test: {openapi: shop.json}}")
        for options in (["--openapi", "shop.json"], ["-c", "hosts.yaml"]):
            self.assertEqual(self.drift(cases, 0, options), [])
            self.assertEqual(self.report["hosts"], [{"host": "crm.test", "checked": 0, "without_contract": 1},
                                                    {"host": "shop.test", "checked": 1, "without_contract": 0}])
        done = self.understudy("drift", "cases.jsonl", status=2)
        self.assertIn("no contract for shop.test: 1 call not checked", done.stdout)
        self.assertIn("nothing was checked", done.stderr)

    def test_redaction_is_no_drift(self):
        omitted = call("POST /orders", None, 201, host="shop.test")
        omitted["request"]["omitted"] = omitted["response"]["omitted"] = "too-large"
        omitted["response"]["body"] = ""
        person = call("GET /orders/o1", {**GOOD, "email": "maria@corp.test", "name": "Maria Gonzalez"})
        self.assertEqual(self.drift({"c": [person, omitted]}, 0, redacted=False), [])
        (self.folder / "rules.yaml").write_text("redact: {fields: {total: mask, name: name}}")
        self.understudy("copy", "cases.jsonl", "-c", "rules.yaml", "-o", "redacted.zst")
        self.assertNotIn("maria", harness.fixture_text(self.folder / "redacted.zst").lower())
        self.assertEqual(self.findings("redacted.zst", 0), [])
        self.assertEqual((self.report["checked"], self.report["left_out"]["body_omitted"]), (2, 2))

    def test_holds_mcp_calls_to_their_list(self):
        refund = {"name": "refund", "inputSchema": shape(["total"], total=WHOLE), "outputSchema": shape(id=TEXT)}
        self.assertEqual(self.drift({
            "c1": [listed_tools([refund], nextCursor="2"), tool_call("on_page_two", {}, {"content": []})],
            "c2": [listed_tools([], "2"), tool_call("wipe", {}, {"content": []}),
                   tool_call("refund", {"total": 1}, {"content": [], "structuredContent": {"id": 7}}),
                   tool_call("refund", {"total": "x"}, {"content": [], "isError": True})],
        }, 1, ()), [("wrong-type", "tool refund", "response", "id", 1, "c2"),
                    ("undocumented-operation", "tool wipe", "request", "", 1, "c2")])


if __name__ == "__main__":
    harness.main()
