"""`replay` as a worker on a stream, and `report` on what several wrote."""
import json
import os
import shlex
import signal
import subprocess
import time

import fleets
import harness
from fleets import case, turn

ACCOUNT = {"type": "account", "stage": "capture", "counters": {}, "losses": [{"name": "tcp_gap", "count": 7}]}


class Workers(fleets.Fleet):
    def test_workers_share_the_cases_and_another_group_gets_them_all(self):
        workers = [self.worker("--repeat", 2) for _ in range(2)]
        self.publish("cases", case("slow", turn("risky")), case("bare", {"request": None, "calls": []}),
                     *(case(f"c{n}") for n in range(3)), ACCOUNT)
        self.publish("cases", case("c0", turn("hello", 30)))  # another part, and no second delivery
        self.understudy(*self.replaying("--drain", "--group", "next", output="next/", flaw="none"))
        self.understudy(*self.replaying("--drain", "--repeat", 2))
        for worker in workers:
            self.finish(worker)
        self.assertEqual(self.group()["delivered"]["consumer_seq"], 6)
        report = self.assert_counted("runs/", 4, 10)
        self.assertEqual(report["warnings"], [])
        self.assertEqual({loss["name"]: loss["count"] for loss in report["coverage"]["losses"]},
                         {"tcp_gap": 7, "cases_without_turns": 1})
        self.assert_counted("next/", 4, 5)
        both = self.report("runs/", "next/")[0]
        self.assertEqual((both["plays"], both["coverage"]["losses"][0]["count"]), (15, 7))
        criteria = self.report("runs/", "--gate", "offline", status=1)[0]["gate"]["criteria"]
        self.assertLessEqual({"intact", "finished", "one_release"}, {one["name"] for one in criteria if one["met"]})

    def test_plays_that_a_killed_worker_stored_count_once_and_its_file_is_not_trusted(self):
        self.publish("cases", case("first"), case("second"))
        self.understudy(*self.replaying("--drain", "--seed", "1..2", output="runs/"))
        [first] = (self.folder / "runs").iterdir()
        # As if it had died once its plays were stored: no seal, and no acknowledgement.
        first.write_bytes(first.read_bytes()[:-100])
        self.server.api("CONSUMER.DELETE.cases.replay")
        self.understudy(*self.replaying("--drain", "--seed", "1..2", output="runs/"))
        warnings = " ".join(self.assert_counted("runs/", 2, 4, status=2)["warnings"])
        self.assertRegex(warnings, "truncated.*killed worker.*repeats 4 of")

    def test_a_worker_that_cannot_finish_leaves_its_cases_to_another(self):
        self.publish("cases", *(case(f"c{n}", turn("risky")) for n in range(5)))
        self.assertNotEqual(self.start(harness.PROGRAM, *self.replaying(agent="absent.py"),
                                       stderr=subprocess.DEVNULL).wait(60), 0)
        self.assertEqual(self.group()["num_pending"], 5)
        stuck = self.worker("--drain", flaw="hang", output=self.url("runs"))
        harness.wait_until(lambda: self.group()["num_ack_pending"] == 2, "cases to be taken")
        stuck.terminate()
        harness.wait_until(lambda: "finishing" in stuck.said(), "the signal to be seen")
        time.sleep(0.1)  # sooner, a second signal is taken for an echo of the first
        self.finish(stuck, 1)
        self.assertEqual(self.group()["num_pending"], 3)

        gentle = self.worker("--drain", output=self.url("runs"))
        harness.wait_until(lambda: self.group()["delivered"]["consumer_seq"] >= 4, "the cases to be taken again")
        self.finish(gentle, 1)
        self.assertEqual(self.group()["num_ack_pending"], 0)
        self.assertTrue(self.report(self.url("runs"))[0]["runs"][0]["is_unfinished"])

        failed = self.understudy(*self.replaying("--drain", flaw="fail", output=self.url("runs")), status=1)
        self.assertFalse(self.assert_counted(self.url("runs"), 5, 5)["runs"][0]["is_unfinished"])
        again = shlex.split(next(line for line in failed.stdout.splitlines() if " --case " in line))
        played = self.understudy(*again[again.index(harness.PROGRAM) + 1:], status=1)
        self.assertIn("0 of 1 case passed", played.stdout)

    def test_nothing_is_acknowledged_while_the_disk_is_full(self):
        disk = self.folder / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256k", "none", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", "-l", disk])
        worker = self.worker(output="disk/")
        subprocess.run(["cp", "/dev/zero", disk / "ballast"], stderr=subprocess.DEVNULL)
        self.publish("cases", case("large", turn("hello", padding=" ".join(os.urandom(2).hex() for _ in range(9000)))))
        harness.wait_until(lambda: "No space left" in worker.said(), "the trouble to be told")
        self.assertEqual(self.group()["num_ack_pending"], 1)
        (disk / "ballast").unlink()
        harness.wait_until(lambda: self.group()["num_ack_pending"] == 0, "the acknowledgement")
        self.finish(worker, -signal.SIGKILL, signal.SIGKILL)
        self.assert_counted("disk/", 1, 1, status=2)

    def test_options_that_do_not_fit_are_refused(self):
        (self.folder / "cases.jsonl").write_text(json.dumps(case("c")))
        agent = ["--port", 8081, "-o", "runs/", "--", "true"]
        for args, cause in [(["replay", "cases.jsonl", "--drain", *agent], "--drain is for"),
                            (["replay", "cases.jsonl", self.url("cases"), *agent], "one stream"),
                            (["copy", self.url("cases"), "--settle", "1s", "-o", "out/"], "add --follow"),
                            (["copy", self.url("cases"), "--follow", "-o", self.url("cases")], "into itself")]:
            self.assertIn(cause, self.understudy(*args, status=2).stderr)


if __name__ == "__main__":
    harness.main()
