"""How scenarios talk to an agent, how they are found, and what their runs keep."""
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import harness
from recordings import PYTHON, Replaying, post

GEMINI = "http://model.test/v1beta/models/g"
PERSONAL = r"""
state:
  shop.test/customers: [{id: 7, name: Marta Okonkwo, email: marta.okonkwo@mailbox.test, phone: "+44 7911 123456"}]
turns: ["serve me. My name is Marta Okonkwo, on marta.okonkwo@mailbox.test or +44 7911 123456."]
model:
  - call: {note: {email: marta.okonkwo@mailbox.test, customer_name: Marta Okonkwo}}
  - say: Thanks, Marta Okonkwo. Ticket 4187 went to marta.okonkwo@mailbox.test and +44 7911 123456.
expect:
"""
NOTE = "actions: [{tool: POST shop.test/notes, with: %s}]"
EXPECTED = {
    "values": NOTE % "{email: marta.okonkwo@mailbox.test, customer_name: Marta Okonkwo, phone: '+44 7911 123456'}",
    "matchers": NOTE % "{email: {one_of: [marta.okonkwo@mailbox.test]}, customer_name: {contains: Okonkwo}}",
    "shapes": NOTE % r"{email: {matches: '^\S+@\S+$'}, customer_name: {matches: '^\w+ \w+$'}, phone: {absent: false}}",
    "escaped": NOTE % r"{email: {matches: '^marta\.okonkwo@mailbox\.test$'}, phone: {matches: '^\+44 7911 123456'}}",
    "forbidden": "forbid: [{tool: POST shop.test/notes, with: {email: piet.claes@mailbox.test}}]",
    "forbidden-pattern": r"forbid: [{tool: POST shop.test/*, with: {email: {matches: 'piet\.claes@mailbox\.test'}}}]",
    "words": r"reply: {contains: [Marta Okonkwo, marta.okonkwo@mailbox.test], matches: 'Ticket \d{4}\b'}",
    "words-pattern": r"reply: {matches: 'Thanks, Marta Okonkwo\. .* \bmarta\.okonkwo@mailbox\.test\b'}",
    "missing": NOTE % "{password: absent, last_name: absent, api_key: {absent: true}}",
    "record": "state: {shop.test/customers/7: {name: Marta Okonkwo, phone: '+44 7911 123456'}}",
}


def replies(case):
    return [json.loads(turn["response"]["body"])["reply"] for turn in case["turns"]]


def outcomes(cases):
    return {id_: case["verdict"]["outcome"] for id_, case in cases.items()}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        body = b'{"choices":[{"message":{"role":"assistant","content":"live"},"finish_reason":"stop"}]}'
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Talk(Replaying):
    def write(self, **scenarios):
        (self.folder / "set").mkdir(exist_ok=True)
        for name, text in scenarios.items():
            (self.folder / f"set/{name}.yaml").write_text(text + "\n")

    def write_base(self, redacted=True):
        turns = [post("http://agent.test/thread", {"query": "one"}, {"reply": "one", "thread": {"id": "th_81f3a9c2"}}),
                 post("http://agent.test/thread", {"query": "two", "thread_id": "th_81f3a9c2"},
                      {"reply": "one+two", "thread": {"id": "th_81f3a9c2"}})]
        records = [{"type": "header", "format": 1, "redacted": redacted}, {"type": "case", "id": "b", "turns": turns}]
        self.write()
        (self.folder / "set/base.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def play(self, *options, source="set", flaws=(), status=0):
        return self.replay_file(source, *options, agent=(PYTHON, "talking_agent.py", *flaws), status=status)

    def play_the_run(self, **options):
        return self.play(source="kept.zst", **options)

    def keep_the_run(self):
        (self.folder / "run.zst").rename(self.folder / "kept.zst")

    def test_a_conversation_is_carried_on(self):
        calm, three = "\nexpect: {nothing: true}", "\nturns: [one, two, three]"
        self.write_base()
        self.write(cookie="talk: {request: /cookie}" + three + calm, thread="talk: {request: /thread}" + three + calm,
                   ours="talk: {body: {message: '{text}', ticket: '{conversation}'}}" + three + calm,
                   history="talk: {body: {messages: [{role: user, content: '{text}'}]}}" + three + calm,
                   longer="base: base.jsonl\nturns: [three, four]" + calm,
                   cut="base: {file: base.jsonl, turns: 1}\nturns: [three]" + calm, bare="base: base.jsonl")
        wanted = {"cookie": "one+two+three", "thread": "one+two+three", "ours": "one+two+three",
                  "history": "one+one+two+one+one+two+three", "longer": "one+two+three+four", "cut": "one+three",
                  "bare": "one+two"}
        self.assertEqual({id_: replies(case)[-1] for id_, case in self.play().items()}, wanted)
        self.keep_the_run()
        self.assertEqual({id_: replies(case)[-1] for id_, case in self.play_the_run().items()}, wanted)

    def test_each_play_has_an_id_of_its_own_and_the_same_faults(self):
        self.write(s="talk: {body: {message: '{text}', ticket: '{conversation}'}}\nseed: 3\nfaults: unavailable=0.5\n"
                     "answers: {GET kb.test/*: {body: fine}}\nexpect: {nothing: true}\n"
                     f"turns: [get{' http://kb.test/TICKET' * 16}]")
        first, second = (self.play()["s"] for _ in range(2))
        self.assertNotEqual(first["turns"][0]["request"]["body"], second["turns"][0]["request"]["body"])
        self.assertEqual(replies(first), replies(second))
        self.assertRegex(replies(first)[0], "fine status|503 fine")

    def test_answers_come_from_files_that_the_agent_cannot_see(self):
        self.write_base()
        (self.folder / "policy.md").write_text('Thirty "days".\n')
        self.write(s="base: base.jsonl\nanswers: {GET kb.test/policy: {file: ../policy.md}}\nexpect: {nothing: true}\n"
                     "turns: [get http://kb.test/policy, read set/s.yaml set/base.jsonl policy.md talking_agent.py]")
        for source in "set", "set/s.yaml":
            self.assertEqual(replies(self.play(source=source)["s"])[2:], ['Thirty "days".\n', "talking_agent.py"])
        self.assertIn("kb.test/policy", self.understudy("show", "set/s.yaml").stdout)

    def test_gemini_is_scripted_in_its_three_forms(self):
        forms = ["generateContent", "streamGenerateContent", "streamGenerateContent?alt=sse"]
        self.write(s=json.dumps({"turns": [f"post {GEMINI}:{form}" for form in forms], "expect": {"nothing": True},
                                 "model": [{"say": "Hi", "call": {"find": {"n": 1}}}] * 3}))
        whole, array, events = replies(self.play()["s"])
        self.assertRegex(events, r"\Adata: .*\n\n\Z")
        for reply in json.loads(whole), *json.loads(array), json.loads(events[6:]):
            self.assertEqual(reply["candidates"], [{"index": 0, "finishReason": "STOP", "content": {
                "role": "model", "parts": [{"text": "Hi"}, {"functionCall": {"name": "find", "args": {"n": 1}}}]}}])

    def test_a_live_model_takes_the_place_of_the_script(self):
        server = HTTPServer(("127.0.0.1", 0), Model)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env["MODEL_PASS"] = "made-up"
        self.write(s="turns: [ask once, ask twice]\nmodel: [scripted]\nexpect: {nothing: true}")
        case = self.play("--model-url", f"http://127.0.0.1:{server.server_port}", "--model-key-env", "MODEL_PASS")["s"]
        self.assertEqual(replies(case), ["live", "live"])
        self.assertNotIn("were scripted", self.printed)

    def test_a_raw_base_is_refused(self):
        self.write_base(redacted=False)
        self.write(s="base: base.jsonl")
        self.assertIn("not redacted", self.understudy("replay", "set", "--port", 8080, "--", "true", status=2).stderr)
        self.assert_outcomes(self.play("--allow-raw"), "same")

    def test_a_mistyped_scenario_is_never_passed_over(self):
        self.write(good="turns: [hi]\nexpect: {nothing: true}")
        for text in ["title: Refund\nmessages: [hi]", "- turns: [hi]", "scenario:\n  turns: [hi]", "usr: {goal: x}",
                     "bsae: b.jsonl", "turns [hi]", "  turns: [hi\n  x", "model: [hi]\nsteps: [hi]", "# to do",
                     "name: a\n---\nturns: [hi]", "scenarios:\n  - id: a\n    turns: [hi]", "turns:[hi]"]:
            with self.subTest(text):
                self.write(bad=text)
                self.assertIn("bad.yaml", self.understudy("ls", "set", status=2).stderr)

    def test_a_run_holds_nothing_personal_and_judges_as_its_scenario_did(self):
        self.write(**{name: f"{PERSONAL}  {text}" for name, text in EXPECTED.items()})
        self.assert_outcomes(self.play(), "same")
        kept = harness.fixture_text(self.folder / "run.zst").lower()
        self.keep_the_run()
        for raw in "marta", "okonkwo", "7911 123456", "claes":
            with self.subTest(raw):
                self.assertFalse(raw in kept, kept[kept.find(raw) - 200:][:400])
        flawed = {"flaws": ("misaddress", "curt"), "status": 1}
        with self.subTest("flawed"):
            self.assertEqual(outcomes(self.play_the_run(**flawed)), outcomes(self.play(**flawed)))
        self.assert_outcomes(self.play_the_run(), "same")


if __name__ == "__main__":
    harness.main()
