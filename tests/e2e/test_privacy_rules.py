"""Users' own rules, `copy`, and finding a person."""
import json
import shutil
from pathlib import Path

import harness
import test_replay

PERSON = {"first_name": "Zoë", "last_name": "Quillfeather", "email": "zoe.q@mail.test", "phone": "+1 415 555 2671"}


def turn(said, answer=None, second=1, calls=()):
    one = test_replay.exchange("POST", "agent.test", "/chat", said, answer or {})
    one["request"]["started"] = f"2026-01-05T10:00:{second:02}Z"
    return {**one, "calls": calls}


def call(host, target, answer, kind="read", body=None):
    return {"kind": kind, **test_replay.exchange("POST" if body else "GET", host, target, body, answer)}


class Rules(harness.Scratch):
    def rules(self, text):
        (self.folder / "understudy.yaml").write_text(f"redact: {text}\n")

    def redact(self, document):
        out = self.understudy("redact", input=json.dumps(document) + "\n").stdout
        return json.loads(out)

    def raw(self, path, *cases):
        records = [{"type": "header", "format": 1, "redacted": False, "key_id": "0123456789abcdef"},
                   *({"type": "case", **case} for case in cases)]
        (self.folder / path).write_text("".join(json.dumps(record) + "\n" for record in records))

    def copy(self, *args, **options):
        self.said = self.understudy("copy", *args, "-o", "out.zst", "--force", **options).stderr
        self.text = harness.fixture_text(self.folder / "out.zst")
        return harness.read_cases(self.folder / "out.zst")

    def keep_as(self, name):
        (self.folder / "out.zst").rename(self.folder / name)

    def about(self, path, value, **options):
        out = self.understudy("ls", path, "--about", "-", "--format", "json", input=value, **options).stdout
        return [json.loads(line)["id"] for line in out.splitlines()]

    def test_a_field_is_replaced_everywhere_and_a_kept_value_teaches_nothing(self):
        self.rules("{fields: {member_no: id}, keep: [Acme Air, Vorlandt Tours]}")
        out = self.redact({"memberNo": "AB123456", "MEMBER_NO": 42, "say": "I am ab123456. Acme is late.",
                           "full_name": "ACME AIR", "who": {"full_name": "Vorlandt Tours"}, "tag": "vorlandt",
                           "last_name": "Quillfeather"})
        self.assertRegex(out["memberNo"], r"^(?!AB123456)[A-Z]{2}\d{6}$")
        self.assertEqual(out["say"], f"I am {out['memberNo'].lower()}. Acme is late.")
        self.assertIn(out["MEMBER_NO"], set(range(10, 100)) - {42})
        self.assertEqual((out["full_name"], out["tag"]), ("ACME AIR", "vorlandt"))
        self.assertNotEqual(out["last_name"], "Quillfeather")

    def test_a_case_is_redacted_alike_whatever_came_before_it(self):
        self.rules(r"{fields: {password: email}, patterns: {'with (?<value>\d+)': id}}")
        prompt = {"system": "Be kind and brief in all you do. " * 9 + "Pay with 4111111111111111."}
        # Here only the field's rule reads the prompt, and patterns do not apply within that.
        earlier = {"id": "a", "turns": [turn({"password": " " + json.dumps(prompt).replace("with", r"w\u0069th")})]}
        later = {"id": "b", "turns": [turn(prompt)]}
        self.raw("both", earlier, later)
        self.raw("alone", later)
        self.assertEqual(self.copy("both")[1], self.copy("alone")[0])

    def test_keeping_a_field_does_not_keep_the_same_value_elsewhere(self):
        self.rules("{fields: {desk: keep}}")
        out = self.redact({"desk": "zoe.q@mail.test", "other": "zoe.q@mail.test"})
        self.assertEqual(out["desk"], "zoe.q@mail.test")
        self.assertNotIn("zoe", out["other"])

    def test_dropping_any_members_leaves_the_others(self):
        self.rules("{fields: {x: drop}}")
        for bits in range(16):
            names = ["x_" + "_" * i if bits >> i & 1 else f"k{i}" for i in range(4)]
            inner = dict(zip(names, [{"a": ["}"]}, "s\"", None, 7]))
            left = {name: value for name, value in inner.items() if name[0] == "k"}
            out = self.redact({"plain": inner, "quoted": json.dumps(inner, indent=1)})
            self.assertEqual((out["plain"], json.loads(out["quoted"])), (left, left))

    def test_paths_and_patterns(self):
        self.rules(r"""{paths: {'$.customer.notes': mask, 'items[*].owner': name, 'tags[0]': drop},
          patterns: {'MEM-(?<value>\d+)': id, '(?i)diabet\w+': mask, '9{5}': drop}}""")
        out = self.redact({"customer": {"notes": {"a": 1}}, "old": {"customer": {"notes": "n"}}, "tags": ["a", "b"],
                           "o": {"items": [{"owner": "table"}]}, "say": "MEM-77 is Diabetic", "n": 199999})
        self.assertEqual((out["customer"], out["old"]), ({"notes": "***"}, {"customer": {"notes": "n"}}))
        self.assertEqual((out["tags"], out["n"]), (["b"], 0))
        self.assertNotEqual(out["o"]["items"][0]["owner"], "table")
        self.assertRegex(out["say"], r"^MEM-(?!77)\d\d is \*\*\*$")

    def test_rules_reach_xml_multipart_tables_and_streams(self):
        self.rules("{fields: {notes: mask}}")
        part = '--b\r\nContent-Disposition: form-data; name="notes"\r\n\r\nrude\r\n--b--\r\n'
        deltas = [{"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}}]}
                  for piece in ['{"no', 'tes":"ru', 'de"}']]
        for text in ['<a notes="rude"><x:Notes><b>rude</b><![CDATA[rude]]></x:Notes></a>', part,
                     "email,notes\nzoe@mail.test,rude\nann@mail.test,rude\n",
                     "".join(f"data: {json.dumps(delta)}\n\n" for delta in deltas)]:
            out = self.understudy("redact", input=text).stdout
            self.assertIn("*", out)
            self.assertNotRegex(out, r'rude|"ru|"de\\')

    def test_explanations_and_counts_follow_the_rules(self):
        self.rules("{fields: {pin: mask, phone: drop, email: keep}}")
        said = self.understudy("redact", "--explain", input=json.dumps({"pin": 1234, **PERSON})).stderr
        self.assertRegex(said, r"(?s)your rule → \*\*\*.*your rule → \(dropped\).*1 values masked.*1 values dropped")
        self.assertNotRegex(said, r"\.email|identifier|phone by")

    def test_mistakes_are_refused_with_their_line(self):
        for rule, cause in [("patterns: {'(a': mask}", "does not compile"), (r"patterns: {'(a)\1': id}", "refers back"),
                            ("fields: {a: hide}", "no known action"), ("paths: {'a[?(@.b)]': drop}", "step 2"),
                            ("fields: [a]", "needs its action"), ("scope: all", "'key' or 'case'")]:
            self.rules("\n  " + rule)
            self.assertRegex(self.understudy("redact", input="", status=2).stderr, f"understudy.yaml:2:.*{cause}")

    def test_a_pattern_past_its_budget_omits_the_text(self):
        for pattern in ["(a+)+b", "a+b"]:
            self.rules(f"{{patterns: {{'{pattern}': mask}}}}")
            done = self.understudy("redact", input=json.dumps({"say": "a" * 20000}), status=2)
            self.assertEqual(json.loads(done.stdout), {"omitted": "uninspectable"})

    def test_headers_queries_and_hosts(self):
        self.rules("{paths: {header x-a: drop, query q: drop, notes: {action: mask, host: '*.crm.test', url: /v1}}}")
        calls = [call("eu.crm.test", "/v1/people?q=1&r=2", {"notes": "rude"}),
                 call("shop.test", "/v1/orders?q=1", {"notes": "fragile"}),
                 call("model.test", "/x", {"history": json.dumps({"notes": "rude", "n": 1})})]
        calls[0]["request"]["headers"] = [["X-A", "1"], ["x-b", "2"]]
        self.raw("raw.jsonl", {"id": "c", "turns": [turn({"m": "hi"}, calls=calls)]})
        first, second, _ = self.copy("raw.jsonl")[0]["turns"][0]["calls"]
        self.assertEqual((first["request"]["target"], first["request"]["headers"]), ("/v1/people?r=2", [["x-b", "2"]]))
        self.assertEqual(second["request"]["target"], "/v1/orders")
        self.assertIn("fragile", self.text)
        self.assertNotIn("rude", self.text)

    def test_stricter_rules_tighten_a_fixture_once(self):
        self.raw("raw.jsonl", {"id": "c", "turns": [turn({"seat_ref": "ZX99812", "nick": "table", **PERSON})]})
        self.copy("raw.jsonl")
        self.assertIn("ZX99812", self.text)
        self.assertNotIn("Quillfeather", self.text)
        self.keep_as("loose.zst")
        self.rules("{fields: {seat_ref: id, nick: name, phone: phone, email: email}}")
        strict = self.copy("loose.zst")
        self.assertNotIn("ZX99812", self.text)
        self.keep_as("strict.zst")
        self.assertEqual(self.copy("strict.zst"), strict)

    def test_parts_are_joined_and_share_what_they_learned(self):
        self.rules("{fields: {seat_ref: id}}")
        self.raw("a.jsonl", {"id": "c", "turns": [turn({"m": "about ZX99812"})]})
        self.raw("b.jsonl", {"id": "c", "doubts": ["missing-beginning", "gap"],
                             "turns": [turn({"seat_ref": "ZX99812"}, second=9)]})
        [whole] = self.copy("b.jsonl", "a.jsonl", "a.jsonl")
        first, second = (json.loads(one["request"]["body"]) for one in whole["turns"])
        self.assertEqual((first["m"], whole["doubts"]), ("about " + second["seat_ref"], ["gap"]))
        self.assertNotIn("ZX99812", self.text)
        self.assertIn("missing-beginning", self.copy("b.jsonl", "b.jsonl")[0]["doubts"])
        self.copy("a.jsonl", env={**self.env, "UNDERSTUDY_KEY": "quite another key"})
        self.keep_as("other.zst")
        self.copy("b.jsonl")
        self.keep_as("own.zst")
        self.assertEqual(len(self.copy("other.zst", "own.zst")), 2)

    def test_a_verdict_is_kept_and_redacted(self):
        self.rules("{fields: {pin: mask}}")
        changes = [{"field": "to", "before": "Quillfeather", "after": "x"}, {"field": "a.pin", "after": "hunter"}]
        verdict = {"outcome": "changed", "passed": False, "reason": "Quillfeather", "agent_output": "zoe.q@mail.test",
                   "violations": [{"kind": "boundary", "detail": "for Quillfeather"}],
                   "differences": [{"kind": "changed", "target": "/u/quillfeather", "fields": changes}]}
        self.raw("run.jsonl", {"id": "c", "verdict": verdict, "turns": [turn(PERSON)]})
        self.assertEqual([case["verdict"]["outcome"] for case in self.copy("run.jsonl", "run.jsonl")], ["changed"] * 2)
        self.assertIn('"a.pin"', self.text)
        self.assertNotRegex(self.text, "(?i)quillfeather|zoe.q|hunter")

    def test_a_person_is_found_and_erased_under_either_scope(self):
        self.raw("raw.jsonl", {"id": "a", "turns": [turn(PERSON)]}, {"id": "b", "turns": [turn(PERSON)]},
                 {"id": "a", "turns": [turn({"m": "thanks"}, second=5)]},
                 {"id": "c", "turns": [turn({"first_name": "Zoe", "email": "zoe.q.b@mail.test"})]})
        for scope in ["key", "case"]:
            self.rules(f"{{scope: {scope}}}")
            a, b, _ = self.copy("raw.jsonl")
            self.assertEqual(a["surrogates"] == b["surrogates"], scope == "key")
            self.keep_as("all.zst")
            for value in ["Zoe.Q@mail.test", "(415) 555-2671", "+14155552671", "QUILLFEATHER zoe"]:
                self.assertEqual(self.about("all.zst", value), ["a", "b"], value)
                self.assertEqual(self.about("raw.jsonl", value), ["a", "b"], value)
            self.assertEqual(self.about("all.zst", "Zoe Abernathy\n+1 415 555 0000"), [])
            for source in ["all.zst", "raw.jsonl"]:
                self.assertEqual([case["id"] for case in self.copy(source, "--without", "Zoë Quillfeather")], ["c"])
                self.assertIn("erased 2 cases", self.said)
                self.assertNotIn("Quill", self.said + self.text)

    def test_an_address_that_a_rule_dropped_is_still_found(self):
        self.rules("{fields: {old: drop}}")
        other = {"to": "zoe.q.b@mail.test"}
        self.raw("raw.jsonl", {"id": "a", "turns": [turn({"old": "zoe.q@mail.test", **other})]},
                 {"id": "b", "turns": [turn({"old": "none", **other})]})
        self.copy("raw.jsonl")
        self.assertEqual(self.about("out.zst", "zoe.q@mail.test"), ["a"])

    def test_another_key_is_no_success(self):
        self.raw("raw.jsonl", {"id": "a", "turns": [turn(PERSON)]})
        self.copy("raw.jsonl")
        env = {**self.env, "UNDERSTUDY_KEY": "quite another key"}
        for args in [("ls", "--about"), ("copy", "-o", "erased.zst", "--without")]:
            self.assertIn("another key", self.understudy(*args, "Zoe", "out.zst", env=env, status=2).stderr)
        self.assertFalse((self.folder / "erased.zst").exists())

    def outcome(self, case, recorded_under, replayed_under):
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        self.raw("raw.jsonl", {"id": case, "turns": test_replay.CASES[case]})
        self.rules(recorded_under)
        self.copy("raw.jsonl")
        self.rules(replayed_under)
        process = self.start(harness.PROGRAM, "replay", "out.zst", "--port", 8080, "--quiet-time", "50ms", "--force",
                             "-o", "run.zst", "--", "/usr/bin/python3", "agent.py", 8080, "none")
        self.assertIn(process.wait(60), (0, 1))
        return harness.read_cases(self.folder / "run.zst")[0]["verdict"]["outcome"]

    def test_rules_give_no_false_verdict(self):
        mask, keep = "{fields: {to: mask}}", "{keep: [finance@shop.test]}"
        for recorded, replayed, outcome in [
            ("{scope: case}", "{scope: case}", "same"), ("{scope: case}", "", "same"), (keep, "", "same"),
            ("", "{fields: {to: email}}", "same"), ("", keep, "inconclusive"), (mask, mask, "inconclusive"),
            (mask, "", "inconclusive"), ("", "{fields: {to: id}}", "inconclusive"),
            ("", "{fields: {to: drop}}", "inconclusive"),
        ]:
            with self.subTest(recorded=recorded, replayed=replayed):
                self.assertEqual(self.outcome("report", recorded, replayed), outcome)


if __name__ == "__main__":
    harness.main()
