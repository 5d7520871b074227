"""A failure under a seed can be played again: by its command, from its run alone, and with fewer faults."""
import json
import subprocess

import harness
from recordings import PYTHON, Replaying, calls_of, get, post

AGENT = (PYTHON, "paying_agent.py", "it's $plain")
PAGES = [f"/rates/{name}" for name in "abcdef"]
QUICK = ("--port", 8080, "--quiet-time", "20ms")
REMEMBERING_AGENT = """
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
met = []
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        met.append(json.loads(self.rfile.read(int(self.headers["content-length"])))["case"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"met": met}).encode())
HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
"""


class Seeds(Replaying):
    def setUp(self):
        super().setUp()
        calls = [*({"kind": "read", **get(f"http://bank.test{page}", body="{}")} for page in PAGES),
                 {"kind": "write", **post("http://bank.test/payments", {"amount": 40}, {"id": "p1"})}]
        records = [{"type": "header", "format": 1, "redacted": True},
                   {"type": "case", "id": "pay",
                    "turns": [{**post("http://agent.test/run", {"read": PAGES}, {}), "calls": calls}]}]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def play(self, *words, agent=AGENT, status=1):
        done = self.understudy(*words, *QUICK, "--force", "-o", "out.zst", "--", *agent, status=status)
        self.printed = done.stdout
        (self.folder / "out.zst").rename(self.folder / "run.zst")
        return harness.read_cases(self.folder / "run.zst")

    def test_a_sweep_is_the_same_at_any_jobs_and_from_its_run_alone(self):
        def gist(cases):
            return [(case["seed"], case["verdict"]["passed"], [call.get("fault") for call in calls_of(case)])
                    for case in cases]

        sweep = ("replay", "cases.jsonl", "--seed", "1..5", "--faults", "commit-then-fail=0.5,reset=0.2")
        alone = self.play(*sweep)
        self.assertEqual(gist(self.play(*sweep, "--jobs", 4)), gist(alone))
        failed = next(case for case in alone if not case["verdict"]["passed"])
        self.assertIn(f"seed {failed['seed']} failed 1 case: pay", self.printed)
        (self.folder / "cases.jsonl").unlink()
        self.env["UNDERSTUDY_KEY"] = "the key of a colleague"
        again = self.play("replay", "run.zst", "--case", "pay", "--seed", failed["seed"])
        self.assertEqual(gist(again), gist([failed]))
        self.assertEqual(again[0]["baseline"], failed["baseline"])
        self.play("replay", "run.zst", "--faults", "none", status=0)

    def test_a_sweep_starts_the_agent_once_a_seed_and_keeps_its_order(self):
        def turn(name):
            return post("http://agent.test/run", {"case": name}, {})

        (self.folder / "agent.py").write_text(REMEMBERING_AGENT)
        records = [{"type": "header", "format": 1, "redacted": True},
                   *({"type": "case", "id": name, "turns": [turn(name)]} for name in "abc")]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        cases = self.play("replay", "cases.jsonl", "--seed", "1..3", agent=(PYTHON, "agent.py"), status=0)
        self.assertEqual([(case["id"], case["seed"]) for case in cases], [(n, s) for n in "abc" for s in (1, 2, 3)])
        met = [json.loads(case["turns"][0]["response"]["body"])["met"] for case in cases]
        self.assertEqual([names[-1] for names in met], list("aaabbbccc"))
        self.assertTrue(all(len(set(names)) == len(names) for names in met), met)
        self.assertLess(sum(len(names) == 1 for names in met), len(met) - 2, met)

    def test_the_printed_command_reproduces_and_holds_no_secret(self):
        [case] = self.play("replay", "cases.jsonl", "--faults", "commit-then-fail=1", "--env", "MANNER=hasty")
        [command] = [line.split("replay it with: ")[1] for line in self.printed.splitlines() if " --case " in line]
        self.assertNotIn("hasty", self.printed + json.dumps(case))
        self.assertIn("--case pay --seed 0", case["verdict"]["command"])
        done = subprocess.run(command, shell=True, cwd=self.folder, env={**self.env, "MANNER": "hasty"},
                              capture_output=True, text=True, timeout=60)
        self.assertEqual((done.returncode, done.stdout), (1, self.printed), done.stderr)

    def test_secrets_among_options_and_the_agents_words_are_neither_printed_nor_stored(self):
        words = ("--token", "hush3", "--api-key=hush4", "postgres://app:hush5@db.test/app", "--pass", "hush6",
                 "DB_PWD=hush7", "--apiKey", "hush8", "--credentials=hush9", "--mode", "quick")
        [case] = self.play("replay", "cases.jsonl", "--faults", "commit-then-fail=1", "--header", "X-Door: hush1",
                           "--sign", "stripe=hush2", agent=(*AGENT, *words))
        self.assertNotIn("hush", self.printed + json.dumps(case))
        self.assertIn("--mode quick", case["verdict"]["command"])

    def test_again_judges_a_run_by_what_it_was_played_from(self):
        self.play("replay", "cases.jsonl", "--budget", "calls=6")
        [case] = self.play("replay", "run.zst", "--again")
        self.assertEqual([v["kind"] for v in case["verdict"]["violations"]], ["budget"])
        [case] = self.play("replay", "run.zst", "--again", "--budget", "calls=7", status=0)
        self.assertEqual(case["verdict"]["outcome"], "same")

    def test_a_person_who_is_only_in_the_baseline_is_found_and_erased(self):
        cases = self.folder / "cases.jsonl"
        cases.write_text(cases.read_text().replace("p1", "zq@corp.test"))
        self.assertIn("pay", self.understudy("ls", "cases.jsonl", "--about", "zq@corp.test").stdout)
        self.play("replay", "cases.jsonl", "--faults", "unavailable=1", status=0)
        self.assertIn("pay", self.understudy("ls", "run.zst", "--about", "zq@corp.test").stdout)
        cases.write_text(cases.read_text().replace("true", "false"))
        [case] = self.play("replay", "cases.jsonl", "--allow-raw", "--faults", "unavailable=1", status=0)
        self.assertIn("pay", self.understudy("ls", "run.zst", "--about", "zq@corp.test").stdout)
        self.understudy("copy", "run.zst", "--without", "zq@corp.test", "-o", "erased.zst")
        self.assertEqual(harness.read_cases(self.folder / "erased.zst"), [])
        self.understudy("copy", "run.zst", "--without", "other@corp.test", "-o", "kept.zst")
        [kept] = harness.read_cases(self.folder / "kept.zst")
        self.assertEqual((len(kept["baseline"]), kept["faults_met"]), (1, case["faults_met"]))
        self.assertNotIn("zq@corp", json.dumps(kept))

    def test_shrink_finds_the_one_fault_among_many(self):
        cases = self.play("replay", "cases.jsonl", "--faults", "commit-then-fail=1,reset=0.15", "--seed", "1..8")
        seed = next(case["seed"] for case in cases
                    if not case["verdict"]["passed"] and sum(bool(call["fault"]) for call in calls_of(case)) > 2)
        subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", self.folder / "key.pem"], check=True)
        [small] = self.play("shrink", "run.zst", "--seed", seed, "--sign", "key.pem", status=0)
        self.assertIn("signed by", self.understudy("verify", "run.zst").stdout)
        self.assertEqual([call["fault"] for call in calls_of(small) if call["fault"]], ["commit-then-fail"])
        self.play("shrink", "run.zst", agent=(*AGENT, "careful"))
        self.assertRegex(self.printed, "does not fail again|fails in another way")

    def test_bad_trials_are_refused(self):
        for words in [("--seed", "9..1"), ("--seed", "x"), ("--faults", "tornado=1"), ("--budget", "calls=many")]:
            done = self.understudy("replay", "cases.jsonl", *words, *QUICK, "-o", "run.zst", "--", *AGENT, status=2)
            self.assertIn(words[0], done.stderr)


if __name__ == "__main__":
    harness.main()
