"""Picking cases into a regression set, and what a run records of its origins."""
import hashlib
import json
import subprocess

import harness
import yaml
from recordings import PYTHON, Replaying, errands, post, tool_call

UUID = "0b7e5c1a-3f52-4c8e-9d41-6a2f8e7b9c10"
IDLE_AGENT = """
from http.server import BaseHTTPRequestHandler, HTTPServer
class Idle(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(204)
        self.end_headers()
HTTPServer(("127.0.0.1", 8080), Idle).serve_forever()
"""


def refund(order=7, **arguments):
    return post(f"http://shop.test/orders/{order}/refund", arguments, {"ok": True})


def case(id_, *calls, words="go", **more):
    turn = post("http://agent.test/chat", {"message": words}, {"reply": "done"})
    return {"type": "case", "id": id_, "turns": [{**turn, "calls": list(calls)}], **more}


def played(id_, *calls, outcome="changed", violations=(), **more):
    verdict = {"outcome": outcome, "passed": outcome == "same", "violations": violations}
    return case(id_, *calls, verdict=verdict, **more)


class Picking(Replaying):
    def store(self, *cases, redacted=True):
        records = [{"type": "header", "format": 1, "redacted": redacted}, *cases]
        (self.folder / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def pick(self, *options, source="in.jsonl", status=0):
        return self.understudy("pick", source, "--reason", "why", "-o", "set", *options, status=status).stderr

    def scenario(self, name):
        return yaml.safe_load((self.folder / f"set/{name}.yaml").read_text())

    def names(self):
        return sorted(path.stem for path in self.folder.glob("set/*.yaml"))


class FromFixtures(Picking):
    def test_expects_productions_actions_without_what_was_made_up(self):
        self.store(case("a", refund(amount=40, nonce="x1", note=f"Our reference is {UUID}", lines=[{"sku": "007"}]),
                        *[tool_call("notify", {"to": "desk"}, {})] * 2))
        self.pick("--market", "NO")
        digest = hashlib.sha256((self.folder / "in.jsonl").read_bytes()).hexdigest()
        self.assertEqual(self.scenario("a"), {
            "reason": "why", "source": {"fixture": "in.jsonl", "case": "a", "digest": digest}, "market": "NO",
            "base": "a.jsonl", "expect": {"in_order": True, "no_other_actions": True, "actions": [
                {"tool": "POST shop.test/orders/7/refund", "times": 1,
                 "with": {"amount": 40, "note": {"contains": "Our reference is "}, "lines.0.sku": "007"}},
                {"tool": "notify", "with": {"to": "desk"}, "times": 2}]}})

    def test_takes_short_forms_and_queries_a_mistyped_tool(self):
        (self.folder / "understudy.yaml").write_text(
            "agent: {labels: {kb: v1}}\ntools: {refund: {match: 'POST shop.test/orders/{id}/refund'}}")
        self.store(case("a", refund(amount=400)))
        self.assertIn("did you mean 'refund'", self.pick("--forbid", "refnud", status=2))
        for wrong in " ", "amount=4", "refund times=x", "refund a='b", "refund a>=1", "refund a=1 a=2", "refund a=1 b":
            self.assertIn("write it as", self.pick("--expect", wrong, status=2))
        warned = self.pick("--expect", "refund amount<50 note~'too late' times=1", "--expect", "escalation",
                           "--forbid", "wipe")
        self.assertIn("never called 'wipe'", warned)
        self.assertEqual(self.scenario("a")["labels"], {"kb": "v1"})
        self.assertEqual(self.scenario("a")["expect"], {"escalation": True, "forbid": ["wipe"], "actions": [
            {"tool": "refund", "with": {"amount": {"below": 50}, "note": {"contains": "too late"}}, "times": 1}]})

    def test_warns_of_a_test_that_would_not_catch_much(self):
        self.store(case("a", refund(amount=400)))
        for option, wish, expected in [("--expect", "/orders/*/refund", (True, False)),
                                       ("--forbid", "/orders/*/refund", (False, True)),
                                       ("--expect", "/orders/*/refund amount=40", (False, False))]:
            warned = self.pick("--force", option, wish)
            self.assertEqual(("incident itself would pass" in warned, "does nothing would pass" in warned), expected)

    def test_warns_only_of_a_surrogate_that_depends_on_the_key(self):
        address = "kivo@remo.example"
        surrogates = [{"kind": "email", "text": address, "tag": "00"}]
        self.store(case("own", refund(to=address), surrogates=surrogates),
                   case("told", refund(to=address), words=address, surrogates=surrogates))
        self.assertIn("only under the key", self.pick("--case", "own"))
        self.assertNotIn("only under the key", self.pick("--case", "told"))

    def test_refuses_before_it_writes_anything(self):
        self.store(case("a"), redacted=False)
        self.assertIn("not redacted", self.pick(status=2))
        self.store(case("a"), case("b"), case("blind", doubts=["no-baseline"]))
        self.assertIn("none was chosen", self.pick(status=2))
        self.assertIn("are not known", self.pick("--case", "blind", status=2))
        self.assertIn("--reason", self.understudy("pick", "in.jsonl", "--case", "a", "-o", "set", status=2).stderr)
        self.assertIn("--name", self.pick("--case", "a", "--name", "../a", status=2))
        self.pick("--case", "b")
        self.assertIn("already there", self.pick("--case", "a", "--case", "b", status=2))
        self.assertEqual(self.names(), ["b"])
        before = (self.folder / "set/b.jsonl").read_bytes()
        self.pick("--case", "b", "--force")
        self.assertEqual((self.folder / "set/b.jsonl").read_bytes(), before)

    def test_recorded_text_stays_text(self):
        self.store(case("../../up", words="hi\nseed: 1\u2028seed: 2\x1b[2J"))
        self.pick()
        [name] = self.names()
        self.assertRegex(name, r"^up-\w{8}$")
        self.assertCountEqual(self.scenario(name), ["reason", "source", "base", "expect"])

    def test_keeps_the_soundest_case_of_each_new_sequence(self):
        self.store(case("doubtful", refund(1), doubts=["gap"]), case("sound", refund(2)), case("alike", refund(3)),
                   case("twice", refund(4), refund(4)), case("idle", words="hello"))
        self.pick("--distinct", "--text", "refund")
        self.assertEqual(self.names(), ["sound", "twice"])
        self.pick("--distinct")
        self.assertEqual(self.names(), ["idle", "sound", "twice"])


class FromRuns(Picking):
    def test_accepts_neither_an_error_nor_a_violation_nor_plays_that_disagree(self):
        self.store(played("crashed", outcome="error"), played("flaky", refund(1)), played("flaky", refund(2)),
                   played("escaped", violations=[{"kind": "boundary", "detail": "x"}]))
        for id_, cause in ("crashed", "an error"), ("escaped", "a violation"), ("flaky", "not always"):
            self.assertIn(cause, self.pick("--case", id_, status=2))
        self.pick("--case", "escaped", "--expect", "nothing")
        self.assertEqual(self.names(), ["escaped"])

    def test_a_new_scenario_keeps_the_other_expectations(self):
        others = {"forbid": ["wipe"], "reply": {"contains": "done"}}
        scenario = {"turns": ["go"], "expect": {"nothing": True, **others}}
        self.store(played("a", refund(amount=40), scenario=json.dumps(scenario)))
        self.assertNotIn("replaced", self.pick())
        self.assertCountEqual(self.scenario("a")["expect"], ["actions", "no_other_actions", *others])
        self.assertEqual({key: self.scenario("a")["expect"][key] for key in others}, others)
        self.assertIn("the scenario's 'forbid' is replaced", self.pick("--force", "--forbid", "erase"))
        self.assertEqual(self.scenario("a")["expect"], {**scenario["expect"], "forbid": ["erase"]})

    def replay_set(self, *options, status):
        return self.replay_file("set", *options, agent=(PYTHON, "errand_agent.py"), status=status)

    def store_errand(self):
        call = refund(amount=40)
        turn = errands(["POST", "/orders/7/refund", {"amount": 40}, {}, "shop.test"], calls=[call])
        self.store({"type": "case", "id": "a", "turns": [turn]})

    def test_accepting_updates_the_scenario_and_keeps_what_people_wrote(self):
        self.store_errand()
        self.pick("--expect", "nothing", "--forbid", "wipe", "--label", "kb=v1")
        path = self.folder / "set/a.yaml"
        path.write_text(path.read_text() + "\n# Agreed with finance\ntitle: Kettles\n")
        warning = "the expectations were written against kb=v1, and this run has kb=v2"
        self.assertIn(warning, self.replay_set("--label", "kb=v2", status=1)["a"]["verdict"]["warnings"])
        self.assertIn("1 case may be out of date", self.printed)
        self.understudy("pick", "run.zst", "--reason", "Refunds are allowed now", "-o", "set")
        self.assertIn("\n\n# Agreed with finance\ntitle: Kettles\n", path.read_text())
        self.assertEqual(self.scenario("a")["expect"]["forbid"], ["wipe"])
        self.assertEqual(self.scenario("a")["reason"], "Refunds are allowed now")
        self.replay_set("--label", "kb=v2", status=0)
        self.assertNotIn("out of date", self.printed)

    def test_a_bare_word_names_the_write_that_spells_it(self):
        sent = {"refund": ("POST", "/v1/refunds"), "cancel": ("POST", "/orders/7/cancel"),
                "cancelOrder": ("POST", "/orders/7/cancel"), "delete_entry": ("DELETE", "/entries/7")}
        (self.folder / "days").mkdir()
        for word, (method, path) in sent.items():
            call = post("http://shop.test" + path, {}, {})
            call["request"]["method"] = method
            turn = errands([method, path, {}, {}, "shop.test"], calls=[call])
            self.store({"type": "case", "id": word, "turns": [turn]})
            self.assertNotIn("incident itself", self.pick("--case", word, "--forbid", word))
            (self.folder / "in.jsonl").rename(self.folder / f"days/{word}.jsonl")
        for word in "issue_refund", "v1":
            self.assertIn("did you mean 'POST shop.test/v1/refunds'",
                          self.pick("--case", "refund", "--forbid", word, source="days", status=2))
        self.pick("--case", "refund", "--forbid", "issue_refund", "--force", "--name", "alike", source="days")
        self.assertEqual(self.scenario("alike")["source"]["fixture"], "refund.jsonl")
        self.assert_outcomes(self.replay_set(status=1), "changed")
        (self.folder / "errand_agent.py").write_text(IDLE_AGENT)
        self.assert_outcomes(self.replay_set(status=0), "same")

    def test_a_seeded_failure_meets_its_faults_again(self):
        self.store_errand()
        self.understudy("replay", "in.jsonl", "--port", 8080, "--seed", "5..6", "--faults", "unavailable=1",
                        "--quiet-time", "50ms", "-o", "seeded.zst", "--", PYTHON, "errand_agent.py")
        self.pick("--seed", 6, "--expect", "escalation", source="seeded.zst")
        again = self.replay_set(status=1)["a-seed-6"]
        self.assertEqual((again["seed"], again["turns"][0]["calls"][0]["fault"]), (6, "unavailable"))

    def test_a_run_records_its_origins_and_no_secret(self):
        self.store_errand()
        (self.folder / "understudy.yaml").write_text("agent: {labels: {kb: v1, shop: 3}}")
        git = ["git", "-C", self.folder, "-c", "user.name=t", "-c", "user.email=t@t.test"]
        for words in ["init", "-q"], ["commit", "-qm.", "--allow-empty"], ["pack-refs", "--all"]:
            subprocess.run(git + words, check=True)
        command = ["sh", "-c", f"exec {PYTHON} $0", self.folder / "errand_agent.py", "--token", "hunter", "-phunter",
                   "KEY=hunter", "serve"]
        self.replay_file(self.folder / "in.jsonl", "--label", "kb=v2", agent=command)
        record = harness.read_records(self.folder / "run.zst")[1]
        self.assertEqual(record["labels"], {"kb": "v2", "shop": "3"})
        self.assertEqual(record["agent"], {
            "command": ["sh", "-c", "***", "errand_agent.py", "--token", "***", "***", "***", "serve"],
            "commit": subprocess.check_output(git + ["rev-parse", "HEAD"], text=True).strip()})
        files = {"input": "in.jsonl", "configuration": "understudy.yaml", "agent": "errand_agent.py"}
        self.assertEqual(record["files"], [
            {"role": role, "name": name, "sha256": hashlib.sha256((self.folder / name).read_bytes()).hexdigest()}
            for role, name in files.items()])
        self.assertIn("kb=v2", self.understudy("verify", "run.zst", "--provenance").stdout)


if __name__ == "__main__":
    harness.main()
