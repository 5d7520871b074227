"""`--jobs` and `--repeat`, and replays that share a machine."""
import json
import os
import signal
import subprocess

import harness
from recordings import PYTHON, Replaying, post

AGENT = (PYTHON, "rememberer.py")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def say(session, answer=None, **how):
    return post("http://agent.test/chat", {"session": session, **how}, {"session": answer or session})


def write_cases(path, turns):
    records = [{"type": "header", "format": 1, "redacted": True},
               *({"type": "case", "id": f"c{n}", "turns": [turn]} for n, turn in enumerate(turns))]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def arguments(*options, out="run.zst", agent=AGENT, quiet="50ms"):
    return ["replay", "cases.jsonl", "--port", 8080, "--quiet-time", quiet, "--linger", "1ms", *options, "--force",
            "-o", out, "--", *agent]


class Jobs(Replaying):
    def play(self, turns, *options, status=0, **how):
        write_cases(self.folder / "cases.jsonl", turns)
        return self.understudy(*arguments(*options, **how), status=status)

    def cases(self, name="run.zst"):
        return harness.read_cases(self.folder / name)

    def test_results_keep_their_order_and_counters_are_summed(self):
        turns = [say("slow", "other", pause=0.4), *(say(f"s{n}", n % 3 and "other", crash=n == 5) for n in range(40))]
        runs = []
        for jobs in 1, 3:
            done = self.play(turns, "--jobs", jobs, status=1)
            runs.append((done.stdout, [(case["id"], case["verdict"]) for case in self.cases()]))
        self.assertEqual(runs[0], runs[1])
        self.assertEqual([id_ for id_, _ in runs[1][1]], [f"c{n}" for n in range(41)])
        records = harness.read_records(self.folder / "run.zst")
        counters = next(record["counters"] for record in records if record.get("stage") == "replay")
        self.assertEqual(counters["actions_outside_cases"], 3 + counters["agent_restarts"])
        self.assertEqual(done.stderr.count("outside any case: write POST shop.test/register"), 1)

    def test_cases_overlap_and_each_sandbox_waits_for_late_actions_after_its_last(self):
        self.play([say("a", pause=1), say("b", pause=1), say("c", afterthought=True)], "--jobs", 2, quiet="800ms",
                  status=1)
        first, second, last = (case["turns"][0] for case in self.cases())
        self.assertLess(second["request"]["started"], first["response"]["started"])
        self.assertEqual([call["request"]["target"] for call in last["calls"]], ["/coupons"])

    def test_a_repeat_is_no_continuation(self):
        done = self.play([say("a"), say("b")], "--repeat", 3, "--jobs", 2)
        self.assertEqual([(case["id"], case["repeat"]) for case in self.cases()],
                         [(id_, repeat) for id_ in ("c0", "c1") for repeat in range(3)])
        self.assertEqual(done.stdout, "2 of 2 cases passed all 3 repeats\n6 of 6 repeats passed: 6 same\n")

    def test_flaky_cases_are_named(self):
        # The second case fails only where the first has just been, which is in its first repeat.
        done = self.play([say("a"), say("a"), say("b", crash=True)], "--repeat", 2, status=1)
        self.assertEqual(done.stdout.splitlines()[-3:], ["flaky         c1  passed 1 of 2 repeats",
                                                         "1 of 3 cases passed all 2 repeats; 1 flaky",
                                                         "3 of 6 repeats passed: 3 same, 3 error"])

    def test_an_interrupt_keeps_what_came_before_the_unfinished_case(self):
        write_cases(self.folder / "cases.jsonl", [say("a", "other"), say("b", pause=600), say("c"), say("d")])
        process = self.start(harness.PROGRAM, *arguments("--jobs", 2), **PIPES)
        self.assertIn("reworded", process.stdout.readline())
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(20), 1)
        self.assertIn("interrupted", process.stderr.read())
        self.assertEqual([case["id"] for case in self.cases()], ["c0"])

    def test_a_failing_start_is_told_once_and_leaves_no_run(self):
        done = self.play([say("a")], "--jobs", 3, agent=("sh", "-c", "echo no database; exit 3"), status=2)
        self.assertEqual(done.stderr.count("exited with status 3"), 1)
        self.assertFalse((self.folder / "run.zst").exists())

    def test_a_full_disk_ends_the_replay(self):
        disk = self.folder / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8k", "none", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", disk], check=True)
        turns = [say("a", filler=[os.urandom(1)[0] for _ in range(30_000)]), say("b", pause=600)]
        self.assertIn("No space left", self.play(turns, "--jobs", 2, out="disk/run.zst", status=3).stderr)

    def test_counts_out_of_range_are_refused(self):
        for option, value in ("--jobs", 0), ("--jobs", 65), ("--repeat", 0), ("--repeat", 1001):
            self.assertIn(f"{option} takes a number from 1", self.play([say("a")], option, value, status=2).stderr)

    def test_one_replay_runs_while_another_users_holds_the_same_port(self):
        def as_user(uid):
            return ["unshare", f"--map-user={uid}", f"--map-group={uid}", harness.PROGRAM]

        write_cases(self.folder / "cases.jsonl", [say("a", "other"), say("b", pause=600)])
        holder = self.start(*as_user(1000), *arguments(out="held.zst"), **PIPES)
        self.assertIn("reworded", holder.stdout.readline())
        others = [self.start(*as_user(uid), *arguments("--case", "c0", out=f"{uid}.zst"), **PIPES)
                  for uid in (1000, 1001)]
        for other in others:
            self.assertIn("1 of 1 case passed", other.communicate(timeout=60)[0])
        self.assertIsNone(holder.poll())


if __name__ == "__main__":
    harness.main()
