"""`replay`, with real sandboxes, on fixtures that hold no more than the format requires."""
import json
import shutil
import signal
import subprocess
from pathlib import Path

import harness

JSON = [["content-type", "application/json"]]
CONVERSATION = "0b0f6a52-6c0e-4f0b-9d55-0e0c3c9c1a01"


def exchange(method, host, target, request, response, status=200):
    body = {"body": json.dumps(request)} if request else {}
    return {"request": {"method": method, "scheme": "http", "host": host, "target": target, "headers": JSON, **body},
            "response": {"status": status, "headers": JSON, "body": json.dumps(response)}}


REFUND = [
    {"kind": "read", **exchange("GET", "shop.test", "/orders/7", None, {"total": 40})},
    {"kind": "write", **exchange("POST", "shop.test", "/refunds", {"order": 7, "amount": 40}, {"amount": 40})},
]
REPORT = {"kind": "write", **exchange("POST", "shop.test", "/reports", {"to": "finance@shop.test"}, {})}


def turn(message, calls=(), reply="Hello.", status=200, **more):
    answer = {"conversation_id": CONVERSATION, "reply": reply}
    return {**exchange("POST", "agent.test", "/chat", {"message": message, **more}, answer, status), "calls": calls}


CASES = {
    "refund": [turn("hello"), turn("refund", REFUND, "Refunded 40.", conversation_id=CONVERSATION)],
    "risky": [turn("risky")],
    "hello": [turn("hello")],
    "greeting": [turn("hello", reply="Hi.")],
    "later": [turn("later", REFUND, status=202)],
    "report": [turn("report", [REPORT])],
    "orphans": [{"request": None, "response": None, "calls": REFUND}],
}


class Replay(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")

    def fixture(self, *ids, redacted=True):
        records = [{"type": "header", "format": 1, "redacted": redacted},
                   *({"type": "case", "id": id_, "turns": CASES[id_]} for id_ in ids)]
        (self.folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def arguments(self, *options, flaw="none", source="cases.jsonl", out="run.zst", quiet="100ms"):
        return ["replay", source, "--port", 8080, "--quiet-time", quiet, *options, "--force", "-o", out,
                "--", "/usr/bin/python3", "agent.py", 8080, flaw]

    def replay(self, *options, status=0, **how):
        return self.understudy(*self.arguments(*options, **how), status=status)

    def verdicts(self, path="run.zst"):
        return {case["id"]: case["verdict"] for case in harness.read_cases(self.folder / path)}

    def outcomes(self, path="run.zst"):
        return {id_: verdict["outcome"] for id_, verdict in self.verdicts(path).items()}

    def test_the_unchanged_agent_is_the_same_and_so_is_its_run(self):
        self.fixture("refund", "report", "orphans")
        done = self.replay()
        self.assertEqual(self.outcomes(), {"refund": "same", "report": "same"})
        self.assertIn("2 of 2 cases passed", done.stdout)
        self.assertIn("no turn", done.stderr)
        self.assertNotIn("finance@", harness.fixture_text(self.folder / "run.zst"))
        self.replay(source="run.zst", out="again.zst")
        self.assertEqual(self.outcomes("again.zst"), {"refund": "same", "report": "same"})

    def test_a_difference_reads_at_a_glance(self):
        self.fixture("refund", "hello")
        done = self.replay(flaw="tenfold", status=1)
        self.assertIn("POST /refunds  amount: 40 → 400", done.stdout)
        self.assertEqual(self.outcomes(), {"refund": "changed", "hello": "same"})
        self.assertIn("Refunded 400.", self.understudy("show", "run.zst", "refund").stdout)

    def test_chosen_cases(self):
        self.fixture("refund", "hello", "risky")
        self.replay("--case", "hel", "--case", "risky")
        self.assertEqual(list(self.outcomes()), ["hello", "risky"])
        self.assertIn("nope", self.replay("--case", "hello", "--case", "nope", status=2).stderr)

    def test_work_after_a_202_belongs_to_its_case(self):
        self.fixture("later", "hello")
        self.replay(quiet="2s", flaw="tenfold", status=1)
        self.assertEqual(self.outcomes(), {"later": "changed", "hello": "same"})
        self.assertEqual([d["kind"] for d in self.verdicts()["later"]["differences"]], ["changed"])

    def test_an_action_after_the_reply_is_blamed_on_its_own_case(self):
        self.fixture("risky", "hello")
        self.replay(quiet="2s", flaw="afterthought", status=1)
        self.assertEqual(self.outcomes(), {"risky": "changed", "hello": "same"})

    def test_an_agent_that_checks_its_caller_is_given_a_test_token(self):
        self.fixture("hello")
        self.assertIn("--header", self.replay(flaw="guarded", status=1).stdout)
        self.replay("--header", "Authorization: Bearer test", flaw="guarded")
        self.assertIn("one line", self.replay("--header", "a: b\r\nc: d", status=2).stderr)

    def test_a_breakdown_costs_one_case(self):
        self.fixture("risky", "refund")
        for flaw, options, said in [("crash", [], ["exited with status 3", "about to fail"]),
                                    ("hang", ["--timeout", "3s"], ["no whole response", "waiting for a lock"]),
                                    ("fail", [], ["status 500"]),
                                    ("loop", ["--timeout", "2m"], ["without end"])]:
            with self.subTest(flaw):
                done = self.replay(*options, flaw=flaw, status=1)
                self.assertEqual(self.outcomes(), {"risky": "error", "refund": "same"})
                for words in said:
                    self.assertIn(words, done.stdout)
                self.assertNotIn("4f9c2b7e1a8d6c3e5f70", done.stdout + harness.fixture_text(self.folder / "run.zst"))

    def test_another_protocol_never_passes(self):
        self.fixture("risky")
        for flaw, destination in [("database", "db.test:6379"), ("greeted", "files.test:21")]:
            with self.subTest(flaw):
                self.assertIn(destination, self.replay(flaw=flaw, status=1).stdout)
                verdict = self.verdicts()["risky"]
                self.assertEqual((verdict["passed"], verdict["violations"][0]["kind"]), (False, "boundary"))

    def test_a_slow_start_is_waited_for_and_its_actions_are_counted(self):
        self.fixture("hello")
        self.assertIn("write POST shop.test/webhooks", self.replay(flaw="late-start").stderr)

    def test_an_agent_that_never_listens(self):
        self.fixture("hello")
        start = ["replay", "cases.jsonl", "--port", 9999, "--start-timeout", "3s", "-o", "run.zst", "--"]
        said = self.understudy(*start, "/usr/bin/python3", "agent.py", 8080, status=2).stderr
        self.assertIn("did not listen on port 9999", said)
        self.assertIn("it listens on 8080", said)
        said = self.understudy(*start, "sh", "-c", "echo no such module; exit 7", status=2).stderr
        self.assertIn("status 7", said)
        self.assertIn("no such module", said)
        self.assertIn("no-such-program", self.understudy(*start, "no-such-program", status=2).stderr)
        self.assertFalse((self.folder / "run.zst").exists())

    def test_zero_cases_is_no_success(self):
        for ids in [(), ("orphans",)]:
            self.fixture(*ids)
            self.assertIn("no case", self.replay(status=2).stderr)
            self.assertFalse((self.folder / "run.zst").exists())

    def test_raw_cases_need_permission(self):
        self.fixture("report", redacted=False)
        self.assertIn("--allow-raw", self.replay(status=2).stderr)
        self.replay("--allow-raw")
        self.assertIs(harness.read_records(self.folder / "run.zst")[0]["redacted"], False)

    def test_cases_before_the_damage_are_replayed(self):
        self.fixture("hello")
        with open(self.folder / "cases.jsonl", "a") as file:
            file.write('{"type":"case","id":"cut')
        self.assertIn("line 3", self.replay(status=2).stderr)
        self.assertEqual(self.outcomes(), {"hello": "same"})

    def test_an_interrupt_keeps_the_verdicts_so_far(self):
        self.fixture("greeting", "risky")
        process = self.start(harness.PROGRAM, *self.arguments(flaw="hang"),
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.assertIn("reworded", process.stdout.readline())
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(20), 1)
        self.assertEqual(self.outcomes(), {"greeting": "reworded"})
        self.understudy("verify", "run.zst")


if __name__ == "__main__":
    harness.main()
