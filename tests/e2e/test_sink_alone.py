"""`understudy sink`, as an agent that lives elsewhere and its test harness meet it."""
import http.client
import json
import random
import re
import signal
import smtplib
import socket

import harness
from recordings import get, post, task, websocket
from sinking import TOKEN, Sinking, calls_in

OPENAPI = """
openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "https://api.shop.test/v1"}]
paths:
  /orders:
    get:
      responses:
        "200":
          description: All
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Order"}}}}
    post:
      requestBody: &order
        description: One
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses: {"201": *order, "422": {description: Invalid}}
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {responses: {"200": *order, "404": {description: Gone}}}
    put: {requestBody: *order, responses: {"200": *order}}
    delete: {responses: {"204": {description: Deleted}}}
components:
  schemas:
    Order:
      type: object
      required: [email, quantity]
      properties:
        id: {type: string, readOnly: true}
        email: {type: string}
        quantity: {type: integer, minimum: 1}
"""
ORDER = {"$ref": "#/definitions/Order"}
ONE = {"description": "One", "schema": ORDER}
BODY = [{"name": "order", "in": "body", "required": True, "schema": ORDER}]
SWAGGER = {
    "swagger": "2.0", "info": {"title": "Shop", "version": "1"}, "host": "api.shop.test", "basePath": "/v1",
    "consumes": ["application/json"], "produces": ["application/json"],
    "paths": {
        "/orders": {"get": {"responses": {"200": {"description": "All", "schema": {"type": "array", "items": ORDER}}}},
                    "post": {"parameters": BODY, "responses": {"201": ONE, "422": {"description": "Invalid"}}}},
        "/orders/{id}": {"parameters": [{"name": "id", "in": "path", "required": True, "type": "integer"}],
                         "get": {"responses": {"200": ONE}}, "put": {"parameters": BODY, "responses": {"200": ONE}},
                         "delete": {"responses": {"204": {"description": "Deleted"}}}}},
    "definitions": {"Order": {"type": "object", "required": ["email", "quantity"], "properties": {
        "id": {"type": "integer", "readOnly": True}, "email": {"type": "string"},
        "quantity": {"type": "integer", "minimum": 1}}}}}
EMAIL = "marisol.quiroga@customer.test"


class Contracts(Sinking):
    def live_a_records_life(self, contract):
        self.serve("--listen", "127.0.0.1:0", "--openapi", contract)
        order, key = {"email": EMAIL, "quantity": 2}, ["-H", "Idempotency-Key: first"]
        status, made = self.curl("POST", "/v1/orders", order, *key)
        self.assertEqual((status, made), (201, {**order, "id": made["id"]}))
        self.assertEqual(self.curl("POST", "/v1/orders", order, *key), (201, made))
        self.assertNotIn(EMAIL, json.dumps(self.listed("records") + self.listed("actions")))
        path = f"/v1/orders/{made['id']}"
        self.assertEqual(self.get(path), made)
        self.assertEqual(self.curl("PUT", path, {**order, "quantity": 3}), (200, {**made, "quantity": 3}))
        self.assertEqual(self.get("/v1/orders"), [{**made, "quantity": 3}])
        self.assertEqual([json.loads(record["after"])["quantity"] for record in self.listed("records")], [3])
        self.assertEqual(self.curl("DELETE", path), (204, None))
        self.assertEqual(self.curl("GET", path)[0], 404)
        status, error = self.curl("POST", "/v1/orders", {**order, "quantity": 0}, "-H", "Host: any.name.test")
        self.assertEqual(status, 422)
        self.assertIn("quantity", json.dumps(error))
        self.assertEqual([violation["kind"] for violation in self.listed("violations")], ["contract"])
        [case] = self.stop(signal.SIGINT)
        self.assertEqual([call["request"]["method"] for call in calls_in(case) if call["kind"] == "write"],
                         ["POST", "POST", "PUT", "DELETE", "POST"])
        self.assertIsNone(case["turns"][0]["request"])
        self.assertEqual([violation["kind"] for violation in case["verdict"]["violations"]], ["contract"])
        self.assertNotRegex(harness.fixture_text(self.folder / "out.zst"), f"(?i)marisol|quiroga|{TOKEN}")
        self.assertIn("DELETE", self.understudy("show", "out.zst", case["id"]).stdout)

    def test_openapi_3_in_yaml(self):
        self.live_a_records_life(self.write("shop.yaml", OPENAPI))

    def test_swagger_2_in_json(self):
        self.live_a_records_life(self.write("shop.json", SWAGGER))

    def test_records_are_found_in_contracts_of_many_styles(self):
        def holding(name, schema):
            return {"type": "object", "properties": {name: schema, "success": {"type": "boolean"}}} if name else schema

        def answer(status, schema):
            return {"responses": {status: {"description": "Done", **({"schema": schema} if schema else {})}}}

        # The collection, its path's parameter, the id's field, and the envelopes of a record and a list.
        styles = [("work-orders", "id", "work_order_id", "workOrder", "workOrders"),
                  ("bookings", "bookingNumber", "number", None, "result"),
                  ("people", "personId", "id", "person", "payload"),
                  ("sketches", "id", None, None, None)]
        paths = {}
        for name, parameter, field, one, many in styles:
            record = {"type": "object", "properties": {field: {"type": "integer"}, "size": {"type": "integer"}}}
            single = field and holding(one, record)
            paths[f"/{name}"] = {"get": answer("200", field and holding(many, {"type": "array", "items": record})),
                                 "post": answer("201", single)}
            paths[f"/{name}/{{{parameter}}}"] = {
                "parameters": [{"name": parameter, "in": "path", "required": True, "type": "integer"}],
                "get": answer("200", single)}
        self.serve("--openapi", self.write("styles.json", {**SWAGGER, "paths": paths}))
        for name, _, field, one, many in styles:
            with self.subTest(name):
                made = [self.curl("POST", f"/v1/{name}", {"size": 4})[1] for _ in range(2)]
                records = [body[one] if one else body for body in made]
                self.assertEqual(records, [{field or "id": n, "size": 4} for n in (1, 2)])
                read = self.get(f"/v1/{name}/2", "-H", "Host: another.name.test")
                self.assertEqual(read[one] if one else read, records[1])
                listed = self.get(f"/v1/{name}")
                self.assertEqual(listed[many] if many else listed, records)

    def test_a_new_record_has_an_id_where_the_contract_only_hints_at_one(self):
        shown = {"description": "One", "examples": {"application/json": {"id": 7}}}
        bare = {"description": "One", "schema": {"type": "object", "properties": {"size": {"type": "integer"}}}}
        paths = {}
        for name, answer in (("notes", shown), ("tasks", bare)):
            paths[f"/{name}"] = {"post": {"responses": {"201": answer}}}
            paths[f"/{name}/{{id}}"] = {"get": {"responses": {"200": answer}}}
        self.serve("--openapi", self.write("hints.json", {**SWAGGER, "paths": paths}))
        self.assertEqual(self.curl("POST", "/v1/notes", {"size": 4}), (201, {"id": 1, "size": 4}))
        _, made = self.curl("POST", "/v1/tasks", {"size": 4})
        self.assertEqual(self.get(f"/v1/tasks/{made['id']}"), {**made, "size": 4})

    def test_parts_reach_the_disk_while_the_state_goes_on(self):
        self.serve("--openapi", self.write("shop.yaml", OPENAPI), "--settle", "1ms")

        def written():
            return harness.read_cases(self.folder / "out.zst")

        order = {"email": EMAIL, "quantity": 1, "last_name": "Tuckwillow"}
        _, made = self.curl("POST", "/v1/orders", order)
        harness.wait_until(written, "the first part")
        self.assertEqual(self.get(f"/v1/orders/{made['id']}")["email"], EMAIL)
        harness.wait_until(lambda: len(written()) == 2, "the second part")
        self.curl("POST", "/v1/orders", {"email": "other@customer.test", "quantity": 1, "note": "tuckwillow"})
        harness.wait_until(lambda: len(calls_in(*written())) == 3, "the last part")
        self.sink.kill()
        first, *_, last = parts = written()
        self.assertEqual({part["id"] for part in parts}, {first["id"]})
        self.assertEqual(sum(len(part.get("records", [])) for part in parts), 2)
        name = json.loads(calls_in(first)[0]["request"]["body"])["last_name"]
        self.assertEqual(json.loads(calls_in(last)[-1]["request"]["body"])["note"], name.lower())
        self.assertNotIn("tuckwillow", json.dumps(parts).lower())

    def test_a_reset_begins_a_clean_case_and_a_full_one_refuses(self):
        self.serve("--openapi", self.write("shop.yaml", OPENAPI), "--max-calls", 1)
        order = {"email": EMAIL, "quantity": 1}
        self.assertEqual([self.curl("POST", "/v1/orders", order)[0] for _ in range(2)], [201, 507])
        self.assertEqual(self.reset(name="second"), (200, {"name": "second"}))
        self.assertEqual(len(harness.read_cases(self.folder / "out.zst")), 1)
        self.assertEqual((self.listed("actions"), self.listed("records")), ([], []))
        self.assertEqual(self.curl("POST", "/v1/orders", order)[0], 201)
        first, second = self.stop()
        self.assertEqual(([v["kind"] for v in first["verdict"]["violations"]], second["id"]), (["limit"], "second"))
        self.assertRegex(self.said, "1 +calls were refused")


class Serving(Sinking):
    def test_every_way_in_leads_to_the_sink(self):
        self.serve("--ca-file", "ca.pem")
        port = self.url.rpartition(":")[2]
        ways = [("/a", "--http2-prior-knowledge"), ("http://shop.test/b", "--proxy", self.url),
                ("https://shop.test/c", "--proxy", self.url, "--cacert", "ca.pem", "--http2"),
                (f"https://127.0.0.1:{port}/d", "--cacert", "ca.pem", "--http1.1")]
        for url, *options in ways:
            self.assertEqual(self.curl("POST", url, {"amount": 4}, *options)[1]["amount"], 4)
        self.assertEqual(["{scheme}://{host}{target}".format(**call["request"]) for call in calls_in(*self.stop())],
                         [self.url + "/a", *(url for url, *_ in ways[1:])])

    def test_mail_is_an_action_like_any_other(self):
        self.serve("--smtp", 0)
        with smtplib.SMTP(re.search(r"smtp://(\S+)", self.said)[1], timeout=30) as client:
            client.sendmail("shop@shop.test", [EMAIL], "Subject: Your refund\r\n\r\nIt is on its way.\r\n")
        [action] = self.listed("actions")
        self.assertIn("on its way", action["request"]["body"])
        self.assertNotIn(EMAIL, json.dumps(self.stop()))

    def test_the_control_route_is_guarded_and_never_recorded(self):
        self.serve(token="")
        token = re.search(r"token for /_understudy/: (\w{48})\n", self.said)[1]
        self.curl("POST", "/refunds", {"amount": 4})
        right = ["--oauth2-bearer", token]
        for status, method, route, *options in [
                (401, "POST", "reset"), (401, "POST", f"reset?token={token}"), (401, "GET", "actions"),
                (401, "POST", "reset", "--oauth2-bearer", token[:-1]), (405, "GET", "reset", *right),
                (403, "POST", "reset", *right, "-H", "Origin: http://page.test"), (404, "GET", "other", *right),
                (400, "POST", "reset?name=a%0Ab", *right), (400, "POST", "reset?case=7", *right)]:
            self.assertEqual(self.curl(method, f"/_understudy/{route}", None, *options)[0], status, route)
        self.assertEqual(len(self.get("/_understudy/actions", *right)["actions"]), 1)
        self.assertEqual([call["request"]["target"] for call in calls_in(*self.stop())], ["/refunds"])
        self.assertEqual(self.said.count(token), 1)

    def test_a_socket_that_is_open_at_a_reset_is_written_and_closed(self):
        self.write("cases.jsonl", self.fixture(one=[task("talk", 0, websocket("http://live.test/feed"), kind="read")]))
        self.serve("cases.jsonl", "--allow-raw")
        with socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2])), 30) as client:
            client.sendall(b"GET /feed HTTP/1.1\r\nHost: live.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                           b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
            heard = client.makefile("rb")
            self.assertIn(b"101", heard.readline())
            self.assertEqual(self.reset()[0], 200)
            self.assertIn(b"ready", heard.read())
        self.assertEqual([call["response"]["status"] for call in calls_in(*self.stop())], [101])

    @staticmethod
    def fixture(**cases):
        records = [{"type": "header", "format": 1, "redacted": False},
                   *({"type": "case", "id": id_, "turns": turns} for id_, turns in cases.items())]
        return "".join(json.dumps(record) + "\n" for record in records)

    def test_a_recording_answers_turn_by_turn_under_the_sinks_own_address(self):
        def turn(n):
            model = post("https://llm.test/v1/chat/completions", {"model": "m", "messages": [n]}, {"n": n})
            return task("go", n, {**model, "kind": "model"},
                        {**get("https://shop.test/jobs/7", body=json.dumps({"step": n})), "kind": "read"})

        self.write("cases.jsonl", self.fixture(first=[turn(1), turn(2)], second=[turn(3)]))
        self.assertIn("--allow-raw", self.understudy("sink", "cases.jsonl", "-o", "no.zst", status=2).stderr)
        self.assertFalse((self.folder / "no.zst").exists())
        self.serve("cases.jsonl", "--allow-raw")

        def play(path):
            return self.curl("POST", "/v1/chat/completions", {"model": "m", "messages": []})[1]["n"], self.get(path)

        self.assertEqual([play("/jobs/7"), play("/shop.test/jobs/7")], [(1, {"step": 1}), (2, {"step": 2})])
        self.assertEqual(self.reset(case="sec")[1]["case"], "second")
        self.assertEqual(play("/jobs/7"), (3, {"step": 3}))
        self.assertEqual([call["request"]["host"] for call in calls_in(*self.stop())], ["llm.test", "shop.test"] * 3)

    def test_repeated_reads_are_answered_and_written_like_any_others(self):
        def read(path, **body):
            return {**get(f"https://shop.test{path}", body=json.dumps(body)), "kind": "read"}

        def play(calls, vary):
            connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=30)
            self.addCleanup(connection.close)
            answers = []
            for number, (method, path) in enumerate(calls):
                headers = {"accept": "*/*" + ";" * number * vary, "from": EMAIL}
                connection.request(method, path, "{}" if method == "POST" else None, headers)
                answers.append(json.load(connection.getresponse()))
            return answers

        def gist(calls):
            return [(call["request"]["method"], call["request"]["target"], call["response"]["body"]) for call in calls]

        self.write("cases.jsonl", self.fixture(polls=[task(
            "go", 1, read("/jobs/7", step=1), read("/jobs/7", step=2), read("/plan", name="free"),
            post("https://shop.test/plan", {}, {}), read("/plan", name="paid"))]))
        reads = random.Random(9).choices([("GET", "/jobs/7"), ("GET", "/plan")], k=1100)
        calls = [*reads, ("POST", "/plan"), *reads[:10]]
        self.serve("cases.jsonl", "--allow-raw")
        answers = play(calls, vary=False)
        listed = self.listed("calls")
        self.reset()
        self.assertEqual(play(calls[:20] + calls[-11:], vary=True), answers[:20] + answers[-11:])
        written = calls_in(*self.stop())[:len(calls)]
        self.assertEqual(gist(written), [(*call, json.dumps(answer)) for call, answer in zip(calls, answers)])
        self.assertEqual(listed, written)
        times = [call["request"]["started"] for call in written]
        self.assertEqual(times, sorted(set(times)))
        self.assertNotIn(EMAIL, json.dumps(written))

    def test_beside_a_recording_a_contract_refuses_only_its_own_hosts_calls(self):
        calls = [{**get(url, body="{}"), "kind": "read"}
                 for url in ("https://eu.shop.test/v1/orders", "https://chat.test/rooms")]
        self.write("cases.jsonl", self.fixture(one=[task("go", 1, *calls)]))
        self.serve("cases.jsonl", "--allow-raw", "--openapi", self.write("shop.yaml", OPENAPI))
        refused = {host: self.curl("POST", "/messages", {}, "-H", f"Host: {host}")[0] == 404
                   for host in ("api.shop.test", "eu.shop.test", "chat.test", "new.test")}
        self.assertEqual(refused, {"api.shop.test": True, "eu.shop.test": True, "chat.test": False, "new.test": False})

    def test_an_empty_export_is_not_taken_for_an_empty_collection(self):
        self.write("orders.csv", "\r\n")
        self.write("understudy.yaml", "hosts: {shop.test: {resources: {/orders: {data: orders.csv}}}}")
        self.assertIn("orders.csv is empty", self.understudy("sink", "-o", "no.zst", status=2).stderr)

    def test_what_it_cannot_do_is_said(self):
        self.write("understudy.yaml", "hosts: {llm.test: {live_model: true}}")
        self.serve("--listen", "0.0.0.0:0")
        self.assertRegex(self.said, "(?s)llm.test: .*no live model.*is not loopback")
        taken = self.url.rpartition(":")[2]
        for options, words in [(["--listen", taken], "already in use"), (["--listen", "shop"], "port"),
                               (["--token-file", self.write("token", "two words")], "one word"),
                               (["--ca-file", "token"], "no certificate that the sink wrote")]:
            self.assertIn(words, self.understudy("sink", *options, "-o", "no.zst", status=2).stderr)
        self.assertFalse((self.folder / "no.zst").exists())


if __name__ == "__main__":
    harness.main()
