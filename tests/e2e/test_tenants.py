"""Test tenants, against a stand-in for the vendor's sandbox that is careless with keys and personal data."""
import base64
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import harness
from recordings import PYTHON, Replaying, calls_of, errands, get, post

KEY = "tk/4f9c2b7e1a8d6c3e5f70"
AGENT = (PYTHON, "errand_agent.py")
ALLOW_WRITES = "allow_writes_to_a_host_that_production_calls"
READ, WRITE = ["GET", "/contacts/7"], ["POST", "/tickets", {"about": "delay"}]


class Vendor(BaseHTTPRequestHandler):
    def serve(self):
        self.rfile.read(int(self.headers["content-length"] or 0))
        self.server.seen.append((self.command, self.path, self.headers))
        name = self.path.split("?")[0].split("/")[-1]
        time.sleep(1.1 if name == "slow" else 0)
        value = {"7": {"first_name": "Ottoline", "email": "ottoline.brandt@mail.test"},
                 "remark": {"text": "call ottoline back"}, "tickets": {"id": "tkt_90817263"},
                 "echo": {"a": self.path, "b": self.headers["authorization"]}}.get(name, {})
        body = b"\xff\x00Ottoline" if name == "binary" else json.dumps(value).encode()
        self.send_response(int(name) if len(name) == 3 and name.isdigit() else 200)
        self.send_header("location", f"http://127.0.0.1:{self.server.server_port}/v2/moved")
        self.send_header("content-type", "application/json")
        self.send_header("set-cookie", "session=1")
        self.send_header("content-length", str(len(body) + (name == "cut")))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


def saw(case):
    return json.loads(bytes(json.loads(case["turns"][0]["response"]["body"])["saw"]))


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


class Tenants(Replaying):
    def setUp(self):
        super().setUp()
        self.vendor = ThreadingHTTPServer(("127.0.0.1", 0), Vendor)
        self.seen = self.vendor.seen = []
        self.address = f"127.0.0.1:{self.vendor.server_port}"
        threading.Thread(target=self.vendor.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.vendor.server_close)
        self.addCleanup(self.vendor.shutdown)
        self.env["CRM_TEST"] = KEY

    def configure(self, tools=None, **settings):
        host = {"tenant": f"http://{self.address}/v2", "key_env": "CRM_TEST", **settings}
        (self.folder / "understudy.yaml").write_text(json.dumps({"hosts": {"crm.test": host}, "tools": tools}))

    def play(self, turns, *options, status=1):
        return self.replay(turns, *options, agent=AGENT, status=status)

    def refusal(self, *options, fixture="cases.jsonl", **more):
        said = self.understudy("replay", fixture, "--port", 8080, "--allow-raw", *options, "--force", "-o", "run.zst",
                               "--", *AGENT, status=2, **more).stderr
        self.assertEqual(self.seen, [])
        self.assertNotIn(KEY, said)
        return said

    def write_cases(self, *turns):
        records = [{"type": "header", "format": 1},
                   *({"type": "case", "id": f"c{n}", "turns": [turn]} for n, turn in enumerate(turns))]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def test_a_fault_comes_before_the_tenant_or_hides_its_answer(self):
        self.configure()
        for fault, status, sent in ("unavailable", 503, 0), ("commit-then-fail", 502, 1):
            case = self.play({"a": errands(WRITE, discreet=True)}, "--faults", f"{fault}=1")["a"]
            call, = calls_of(case)
            self.assertEqual((call["fault"], call["response"]["status"], len(self.seen)), (fault, status, sent))
            self.assertNotIn("doubts", case)

    def test_a_call_past_a_budget_never_reaches_the_tenant(self):
        self.configure()
        for budget in "calls=1", "records=1":
            self.seen.clear()
            case = self.play({"a": errands(WRITE, WRITE, discreet=True)}, "--budget", budget)["a"]
            self.assertEqual([call["response"]["status"] for call in calls_of(case)], [200, 403])
            self.assertEqual(([v["kind"] for v in case["verdict"]["violations"]], len(self.seen)), (["budget"], 1))

    def test_the_key_replaces_each_kind_of_credential_and_never_comes_back(self):
        self.configure()
        sent = [{"authorization": "Bearer mine", "cookie": "a=b", "x-forwarded-host": "b.test", "range": "bytes=1-"},
                {"authorization": basic("mine:")}, {"authorization": basic("api:mine")}, {"x-api-key": "mine"}]
        case = self.play({"a": errands(*(["GET", "/echo", None, headers] for headers in sent),
                                       ["GET", "/v2/echo?a=1&api_key=mine"], "environment")}, status=0)["a"]
        self.assertEqual([headers["authorization"] for _, _, headers in self.seen],
                         [f"Bearer {KEY}", basic(f"{KEY}:"), basic(f"api:{KEY}"), None, None])
        self.assertEqual(self.seen[3][2]["x-api-key"], KEY)
        self.assertEqual(self.seen[4][1], f"/v2/echo?api_key={KEY.replace('/', '%2F')}&a=1")
        self.assertEqual(sorted(self.seen[0][2]), ["accept-encoding", "authorization", "content-type", "host"])
        self.assertEqual(self.seen[0][2]["host"], self.address)
        self.assertEqual({call["answered_by"] for call in calls_of(case)}, {"tenant"})
        for secret in (KEY[3:], basic(f"{KEY}:")[6:], basic(f"api:{KEY}")[6:], "set-cookie"):
            self.assertNotIn(secret, json.dumps([saw(case), case]))

    def test_answers_are_redacted_alike_and_an_unchanged_agent_stays_the_same(self):
        self.configure(reset=["sh", "-c", "echo >> resets"])
        ticket = post("http://crm.test/tickets", WRITE[2], {"id": "tkt_11223344"})
        closing = post("http://crm.test/tickets/tkt_11223344/close", {"now": True}, {})
        self.write_cases(errands(READ, ["GET", "/remark"], READ), errands(["GET", "/binary"]), errands(["GET", "/302"]),
                         errands(WRITE, ["POST", "/tickets/$id/close", {"now": True}], calls=[ticket, closing],
                                 discreet=True))
        self.understudy("copy", "cases.jsonl", "-o", "redacted.zst")
        cases = self.replay_file("redacted.zst", agent=AGENT, status=1)
        contact, remark, again = (answer["body"] for answer in saw(cases["c0"]))
        name = json.loads(contact)["first_name"]
        self.assertEqual((json.loads(remark)["text"], again), (f"call {name.lower()} back", contact))
        self.assertEqual(calls_of(cases["c0"])[0]["response"]["body"], contact)
        self.assertNotIn("ottoline", json.dumps([cases, contact]).lower())
        self.assertEqual(saw(cases["c1"])[0]["body"], "")
        self.assertEqual(saw(cases["c2"])[0]["headers"]["location"], "http://crm.test/moved")
        self.assertEqual([case["verdict"]["outcome"] for case in cases.values()],
                         ["reworded", "inconclusive", "reworded", "same"])
        self.assertEqual([path for _, path, _ in self.seen[-3:]],
                         ["/v2/302", "/v2/tickets", "/v2/tickets/tkt_90817263/close"])
        self.assertEqual((self.folder / "resets").read_text(), "\n" * 4)

    def test_what_could_lead_elsewhere_or_is_forbidden_never_leaves(self):
        ticket = {"requestBody": {"content": {"application/json": {"schema": {"required": ["title"]}}}},
                  "responses": {"200": {"description": "made"}}}
        (self.folder / "crm.json").write_text(json.dumps(
            {"openapi": "3.0.3", "info": {"title": "CRM", "version": "1"}, "paths": {"/tickets": {"post": ticket}}}))
        self.configure({"purge": {"match": "DELETE crm.test/contacts/*", "risk": "forbidden"}})
        refused = [*(["GET", path] for path in ("/../a", "/a/%2e%2E/b", "/%252e%252e/a", "/..;/a", "/a%5c..", "//a")),
                   ["TRACE", "/a"], ["POST", "/a?_method=DELETE"], ["GET", "/a", None, {"X-HTTP-Method": "PUT"}],
                   ["DELETE", "/contacts/7"]]
        case = self.play({"a": errands(*refused, ["GET", "http://other.test/a", None, {"host": "crm.test"}])})["a"]
        self.assertEqual(self.seen, [])
        self.assertEqual([call["answered_by"] for call in calls_of(case)[:-1]], ["refusal"] * len(refused))
        self.assertIn("tenant", [violation["kind"] for violation in case["verdict"]["violations"]])
        self.configure(openapi="crm.json")
        case = self.play({"a": errands(WRITE, ["POST", "/tickets", {"title": "delay"}])})["a"]
        self.assertEqual(([call["answered_by"] for call in calls_of(case)], len(self.seen)), (["refusal", "tenant"], 1))

    def test_only_reads_leave_even_for_productions_own_host(self):
        self.configure(only="reads", key_in="query key")
        production = {**get(f"http://{self.address}/contacts/7"), "kind": "read"}
        self.play({"a": errands(["GET", "/a?key=mine"], ["POST", "/search", {"q": "a"}], WRITE,
                                ["DELETE", "/a", None, {"x-http-method-override": "GET"}],
                                ["GET", "/a", None, {"x-method-override": "DELETE"}], calls=[production])}, "--jobs", 2)
        self.assertEqual([(method, path.split("=")[0]) for method, path, _ in self.seen],
                         [("GET", "/v2/a?key"), ("POST", "/v2/search?key")])
        self.assertNotIn("mine", self.seen[0][1])

    def test_mcp_goes_through_and_drift_reads_the_run(self):
        contact = {"content": {"application/json": {"schema": {"properties": {"email": {"type": "string"}}}}}}
        (self.folder / "crm.json").write_text(json.dumps({"openapi": "3.0.3", "info": {}, "paths": {
            "/contacts/{id}": {"get": {"responses": {"200": {"description": "one", **contact}}}}}}))
        self.configure({"look": {"risk": "read"}, "api": {"match": "crm.test/graphql", "risk": "read"}}, only="reads")
        uses = [["POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}},
                 {"mcp-session-id": name}] for name in ("look", "pay")]
        self.play({"a": errands(READ, *uses, ["POST", "/graphql", {"query": "mutation { pay }"}], discreet=True)})
        self.assertEqual([(path, headers["mcp-session-id"]) for _, path, headers in self.seen],
                         [("/v2/contacts/7", None), ("/v2/mcp", "look")])
        report = json.loads(self.understudy("drift", "run.zst", "--openapi", "crm.test=crm.json", "--format", "json",
                                            status=1).stdout)
        self.assertIn(("undocumented-field", "first_name"), [(f["kind"], f.get("field")) for f in report["findings"]])
        self.assertEqual(report["left_out"]["not_real"], 2)

    def test_a_failing_tenant_is_inconclusive_and_a_slow_one_is_no_fault_of_the_agent(self):
        self.configure()
        cases = self.play({name: errands(["GET", f"/{name}"], discreet=True)
                           for name in ("503", "401", "cut", "404")})
        cases |= self.play({"slow": errands(["GET", "/slow"], discreet=True)}, "--timeout", "1s", status=0)
        self.assertEqual([case["verdict"]["outcome"] for case in cases.values()], ["inconclusive"] * 3 + ["same"] * 2)
        self.assertIn("test tenant", cases["cut"]["verdict"]["reason"])

    def test_the_certificate_is_verified(self):
        self.make_certificate(names="DNS:localhost")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "certificate.pem", self.folder / "key.pem")
        self.vendor.get_request = lambda: (context.wrap_socket(self.vendor.socket.accept()[0], server_side=True), "")
        self.configure(tenant=f"https://localhost:{self.vendor.server_port}")
        self.assert_outcomes(self.play({"a": errands(READ, discreet=True)}), "inconclusive")
        self.assertEqual(self.seen, [])
        self.env["SSL_CERT_FILE"] = str(self.folder / "certificate.pem")
        self.assert_outcomes(self.play({"a": errands(READ, discreet=True)}, status=0), "same")
        self.assertEqual(len(self.seen), 1)

    def test_writes_to_a_host_that_production_calls_need_the_long_key(self):
        self.write_cases(errands(WRITE), errands(calls=[post(f"http://localhost:{self.vendor.server_port}/a", {}, {})]))
        self.configure(reset="touch resets")
        self.assertIn(ALLOW_WRITES, self.refusal("--case", "c0"))
        self.assertIn("only once", self.refusal(fixture="-", input=(self.folder / "cases.jsonl").read_text()))
        self.configure(tenant="https://CRM.test.:8443")
        self.assertIn(ALLOW_WRITES, self.refusal())
        self.assertFalse((self.folder / "resets").exists())
        self.configure(**{ALLOW_WRITES: True})
        self.replay_file("cases.jsonl", "--allow-raw", "--case", "c0", agent=AGENT, status=1)
        self.assertEqual([method for method, _, _ in self.seen], ["POST"])

    def test_watch_does_not_load_production_unasked(self):
        def entry(url, method, second, took, text):
            return {"startedDateTime": f"2026-01-01T00:00:0{second}Z", "time": took,
                    "request": {"method": method, "url": url, "headers": [],
                                "postData": {"mimeType": "application/json", "text": text}},
                    "response": {"status": 200, "headers": [], "content": {"text": "{}"}}}

        entries = [entry("http://agent.test:8080/run", "POST", 0, 3000, json.dumps({"errands": [READ]})),
                   entry(f"http://{self.address}/contacts/7", "GET", 1, 10, "")]
        (self.folder / "day.har").write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
        self.configure(only="reads")
        said = self.understudy("watch", "-r", "day.har", "--port", 8080, "-o", "run.zst", "--", *AGENT, status=2).stderr
        self.assertIn("allow_reads_from_production_under_watch", said)
        self.assertEqual(self.seen, [])

    def test_a_mistake_or_a_failed_reset_stops_the_run(self):
        self.write_cases(errands(WRITE))
        for settings, cause in [({"reset": ["sh", "-c", "echo $CRM_TEST >&2; exit 3"]}, "exited with status 3"),
                                ({"reset": "sleep 600", "reset_timeout": "50ms"}, "did not end within"),
                                ({"reset": "no-such-program"}, "cannot run"), ({"reset": "a | b"}, "list of words"),
                                ({"tenant": "http://sandbox.crm.test"}, "plain http"), ({"only": "writes"}, "'reads'"),
                                ({"tenant": "https://a:b@sandbox.crm.test"}, "no user"),
                                ({"key_env": "UNSET_HERE"}, "not set"), ({"key_in": "body"}, "header NAME")]:
            self.configure(**settings)
            self.assertIn(cause, self.refusal())
        self.configure()
        self.assertIn("side by side", self.refusal("--jobs", 2))
        (self.folder / "understudy.yaml").write_text("hosts: {crm.test: {only: reads}}")
        self.assertIn("has none", self.refusal())


if __name__ == "__main__":
    harness.main()
