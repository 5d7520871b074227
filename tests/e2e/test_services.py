"""Real databases beside the agent, `--fresh` and `--clock recorded`."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from databases import POSTGRES, POSTGRES_SERVICE

JSON = [["content-type", "application/json"]]
REDIS = ["redis-server", "--save", ""]
PSQL = f"{POSTGRES}/psql -XAt postgres://postgres@db.acme.test:5432/postgres"


def exchange(host, target, request, response, at=None):
    times = {"started": at, "ended": at} if at else {}
    return {"request": {"method": "POST", "scheme": "https" if host == "shop.test" else "http", "host": host,
                        "target": target, "headers": JSON, "body": json.dumps(request), **times},
            "response": {"status": 200, "headers": JSON, "body": json.dumps(response), **times}}


def turn(task, at=None, calls=(), reply=""):
    return {**exchange("agent.test", "/run", {"task": task}, {"reply": reply}, at), "calls": calls}


def booking(today, tomorrow):
    at = f"{today}T09:00:00.500Z"
    call = exchange("shop.test", "/bookings", {"day": tomorrow, "asked": f"{today}T09:00:00.499+00:00"}, {}, at)
    return turn("book", at, [{"kind": "write", **call}], "booked")


def write_project(folder, cases, **agent):
    shutil.copy(Path(__file__).with_name("programs") / "stateful.py", folder)
    records = [{"type": "header", "format": 1, "redacted": True},
               *({"type": "case", "id": f"case{n}", "turns": turns} for n, turns in enumerate(cases))]
    (folder / "cases.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    agent = {"command": ["/usr/bin/python3", "stateful.py"], "port": 8080, "quiet_time": "50ms", **agent}
    (folder / "understudy.yaml").write_text(json.dumps({"agent": agent}))
    return ["replay", "cases.jsonl", "--force", "-o", "run.zst"]


def replies(folder):
    return [json.loads(played["response"]["body"])["reply"]
            for case in harness.read_cases(folder / "run.zst") for played in case["turns"]]


class Project(harness.Scratch):
    def replay(self, cases, *options, status=0, **agent):
        return self.understudy(*write_project(self.folder, cases, **agent), *options, status=status)

    def answers(self, tasks, *options, **agent):
        self.replay([[turn(task)] for task in tasks], *options, **agent)
        return replies(self.folder)

    def refusal(self, *options, **agent):
        return self.replay([[turn("true")]], *options, status=2, **agent).stderr

    def verdicts(self):
        return [case["verdict"] for case in harness.read_cases(self.folder / "run.zst")]


class Services(Project):
    def test_state_lasts_from_case_to_case_unless_fresh(self):
        tasks = ["redis-cli incr visits; echo >> file; wc -l < file"] * 2
        agent = {"services": [REDIS], "setup": ["redis-cli set visits 4"]}
        self.assertEqual(self.answers(tasks, **agent), ["5\n1", "6\n2"])
        self.assertEqual(self.answers(tasks, "--fresh", **agent), ["5\n1", "5\n1"])
        self.assertFalse((self.folder / "file").exists())

    def test_productions_address_leads_to_the_service(self):
        redis = "redis-cli -h cache.acme.test"
        task = f"head -c 3000000 /dev/zero | {redis} -x set big; {redis} get big | wc -c"
        self.assertEqual(self.answers([task], services="redis-server"), ["OK\n3000001"])

    def test_a_service_takes_no_call_that_may_be_http(self):
        task = "curl -s -o /dev/null -d amount=1 http://shop.test:9000/refunds"
        self.replay([[turn(task)]], status=1, services=[{"command": "redis-server --port 9000", "port": 9000}])
        self.assertEqual(self.verdicts()[0]["outcome"], "changed")

    def test_a_service_is_as_confined_as_the_agent_and_has_its_installation(self):
        elsewhere = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (elsewhere / "canary").write_text("unseen")
        program = elsewhere / "store/bin/store"
        program.parent.mkdir(parents=True)
        look = f"grep -E '^(Cap|Seccomp:|NoNew)' /proc/self/status; ls /proc/self/fd; ls {elsewhere}"
        program.write_text(f"#!/bin/sh\n({look}) > seen\nexec redis-server\n")
        program.chmod(0o755)
        by_service, by_agent = self.answers(["cat seen", look], services=[[str(program)]])
        self.assertEqual(by_service, by_agent)
        self.assertRegex(by_service, r"CapEff:\s0+\n")
        self.assertNotIn("canary", by_service)

    def test_setup_waits_for_the_port_and_for_ready(self):
        late = "redis-server --port 7000 & sleep 0.2; redis-server --port 7001 & sleep 0.2; touch warm; wait"
        service = {"command": ["sh", "-c", late], "port": 7001}
        self.assertEqual(self.answers(["redis-cli -p 7001 get a"], services=[service],
                                      setup=["redis-cli -p 7001 set a b"]), ["b"])
        self.assertEqual(self.answers(["ls proof"], services=[{**service, "ready": "test -e warm"}],
                                      setup=["cp warm proof"]), ["proof"])

    def test_what_fails_is_named_with_its_last_output(self):
        for agent, said in [
            ({"services": ["redis-server --colour blue"]}, ["service `redis-server --colour", "status 1", "Bad dir"]),
            ({"services": ["no-such-server"]}, ["cannot run no-such-server", "whole path"]),
            ({"services": ["redis-server --port 8080"]}, ["port 8080, which is the agent's"]),
            ({"services": [REDIS], "setup": [["sh", "-c", "expr 6 '*' 7; exit 3"]]}, ["setup", "status 3", "\n42"]),
            ({"services": [REDIS], "command": ["no-such-agent"]}, ["cannot run no-such-agent"]),
            ({"services": ["sleep 60"], "start_timeout": "200ms"}, ["`sleep 60` did not listen on any TCP port"]),
            ({"setup": ["sleep 60"], "start_timeout": "200ms"}, ["`sleep 60` did not end within 0.2 s"]),
        ]:
            with self.subTest(agent):
                message = self.refusal(**agent).replace("\n  ", "\n").replace("\n  ", "\n")
                for words in said:
                    self.assertIn(words, message)

    def test_a_service_that_dies_costs_one_case(self):
        cases = [[turn("redis-cli shutdown nosave; sleep 20")], [turn("redis-cli ping", reply="PONG")]]
        self.replay(cases, status=1, services=[REDIS])
        lost, after = self.verdicts()
        self.assertEqual((lost["outcome"], after["outcome"]), ("error", "same"))
        self.assertIn("lost its service `redis-server", lost["reason"])
        self.assertIn("ready to exit", lost["agent_output"])


class Clock(Project):
    CASES = [[booking("2024-02-28", "2024-02-29"), booking("2024-03-31", "2024-04-01")],
             [booking("2021-12-31", "2022-01-01")]]

    def test_tomorrow_is_the_recordings_tomorrow(self):
        self.replay(self.CASES, "--clock", "recorded")
        self.assertEqual([verdict["outcome"] for verdict in self.verdicts()], ["same", "same"])
        played = harness.read_cases(self.folder / "run.zst")[1]["turns"][0]
        for message in (played["request"], played["response"], played["calls"][0]["request"]):
            self.assertRegex(message["started"], "^2021-12-31T09:0")
        self.replay(self.CASES, status=1)

    def test_node_follows_and_a_case_with_no_time_is_counted(self):
        year = "node -e 'setTimeout(() => console.log(new Date().getFullYear() < 2020), 10)'"
        done = self.replay([[turn(year, "2019-06-01T00:00:00Z")], [turn(year)]], clock="recorded")
        self.assertEqual(replies(self.folder), ["true", "false"])
        self.assertIn("no recorded time", done.stderr)

    def test_a_missing_library_gets_its_fix(self):
        for folder in Path("/usr/lib").glob("*/faketime"):
            subprocess.run(["mount", "-t", "tmpfs", "empty", folder], check=True)  # in this namespace
            self.addCleanup(subprocess.run, ["umount", folder], check=True)
        self.assertIn("apt install libfaketime", self.replay(self.CASES, "--clock", "recorded", status=3).stderr)


class Postgres(unittest.TestCase):
    """Runs before the other tests get their namespace, so that root is the real one. All ports are inside."""

    def test_it_runs_and_is_seeded_whoever_starts_understudy(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="understudy-test-")))
        (folder / "seed.sql").write_text("create table orders as select 40 as total")
        arguments = write_project(folder, [[turn(f"{PSQL} -c 'select total from orders'")]],
                                  services=[POSTGRES_SERVICE], setup=[f"{PSQL} -f seed.sql"], start_timeout="2m")
        done = subprocess.run([harness.PROGRAM, *arguments], cwd=folder, capture_output=True, text=True, timeout=200,
                              env={"PATH": os.environ["PATH"], "UNDERSTUDY_KEY": "a key for the tests alone"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(replies(folder), ["40"])


if __name__ == "__main__":
    if "UNDERSTUDY_TEST_NETWORK" not in os.environ and len(sys.argv) == 1:
        if not unittest.main(defaultTest="Postgres", exit=False).result.wasSuccessful():
            sys.exit(1)
    del Postgres
    harness.main()
