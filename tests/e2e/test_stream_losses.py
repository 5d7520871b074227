"""What a stream loses, and what is not yet in it, is counted and known to a gate."""
import json
import signal

import fleets
import harness
from fleets import case, turn


class Losses(fleets.Fleet):
    def drain(self, *options, status=0, output="runs/"):
        return self.understudy(*self.replaying("--drain", *options, flaw="none", output=output), status=status).stderr

    def assert_judged(self, run, is_finished, **losses):
        report = json.loads(self.understudy("report", run, "--gate", "offline", "--format", "json", status=1).stdout)
        criteria = {one["name"]: one for one in report["gate"]["criteria"]}
        self.assertEqual(criteria["finished"]["met"], is_finished)
        self.assertEqual({loss["name"]: loss["count"] for loss in report["coverage"]["losses"]}, losses)
        return criteria

    def purge(self, name):
        self.assertTrue(self.server.api(f"STREAM.PURGE.{name}")["success"])

    def test_only_what_was_removed_unread_counts_and_only_once(self):
        self.publish("cases", case("read"))  # and two accounts, like every copy
        self.drain()
        self.purge("cases")
        self.server.restart()
        self.publish("cases", case("read"))
        self.assertIn("1 cases were taken", self.drain())
        self.assert_judged("runs/", True)

        self.publish("cases", case("deleted"), case("kept"))
        self.server.api("STREAM.MSG.DELETE.cases", {"seq": 7})
        self.assertIn("has lost messages", self.drain(status=1))
        self.publish("cases", case("purged"), case("too"))
        self.purge("cases")
        self.drain(status=1)
        self.drain()
        self.assert_judged("runs/", False, feed_removed_unread=5)

        self.publish("cases", case("last"))
        self.drain("--group", "new", output="new/")
        self.assert_judged("new/", True, feed_removed_earlier=14)
        self.assertRegex(self.understudy("ls", self.url("cases")).stderr, "14 messages had expired")

    def test_a_joiner_passes_on_what_expired(self):
        self.finish(self.joiner("--drain"), how=None)
        self.publish("parts", case("old"))
        config = self.server.api("STREAM.INFO.parts")["config"]
        self.server.api("STREAM.UPDATE.parts", {**config, "max_age": 10 ** 8, "duplicate_window": 10 ** 8})
        harness.wait_until(lambda: self.server.api("STREAM.INFO.parts")["state"]["messages"] == 0, "expiry")
        self.server.api("STREAM.UPDATE.parts", config)
        self.publish("parts", case("new"))
        self.understudy("copy", self.url("parts"), "--follow", "--drain", "-o", self.url("cases"), status=2)
        self.drain()
        self.assert_judged("runs/", False, feed_removed_unread=3)

    def test_a_worker_outlasts_the_deletion_of_both_streams_and_says_so(self):
        worker = self.worker(flaw="none", output=self.url("runs"))
        self.publish("cases", case("before"))
        harness.wait_until(lambda: self.group()["ack_floor"]["stream_seq"], "the verdict")
        for name in "runs", "cases":
            self.server.api(f"STREAM.DELETE.{name}")
        self.publish("cases", case("after"))
        harness.wait_until(lambda: self.server.case_count("runs"), "the next verdict")
        self.finish(worker, 1)
        self.assert_judged(self.url("runs"), False, feed_stream_replaced=1, stream_replaced=1)

    def test_a_run_in_a_stream_is_finished_only_once_its_writers_say_so(self):
        runs = self.url("runs")
        self.drain(output=runs)  # too soon to speak for what follows
        worker = self.worker(flaw="hang", output=runs)
        self.publish("cases", case("quick"), case("stuck", turn("risky")))
        harness.wait_until(lambda: self.server.case_count("runs"), "a verdict")
        self.finish(worker, -signal.SIGKILL, signal.SIGKILL)
        self.assert_judged(runs, False)
        self.drain(output=runs)
        self.assertIn("no seal", self.assert_judged(runs, True)["intact"]["found"])
        self.assertIn("writes a file", self.understudy("report", runs, "-o", runs, status=2).stderr)
        self.server.api("STREAM.MSG.DELETE.runs", {"seq": 1})
        self.assert_judged(runs, False, stream_removed=1)

        self.understudy("copy", self.url("cases"), "-o", "cases.zst")

        def batch(flaw):
            return ["replay", "cases.zst", "--port", 8081, "--quiet-time", "20ms", "-o", self.url(flaw), "--",
                    fleets.PYTHON, "agent.py", 8081, flaw]

        self.understudy(*batch("none"))
        self.assert_judged(self.url("none"), True)
        killed = self.launch("", *batch("hang"))
        harness.wait_until(lambda: self.server.case_count("hang"), "a verdict")
        self.finish(killed, -signal.SIGKILL, signal.SIGKILL)
        self.assert_judged(self.url("hang"), False, runs_unended=1)

    def test_a_copy_that_is_run_again_adds_nothing(self):
        account = {"type": "account", "stage": "store", "losses": [{"name": "cases_not_stored", "count": 2}]}
        (self.folder / "a.jsonl").write_text("".join(json.dumps(one) + "\n" for one in [
            case("a"), case("b"), account, account]))
        copy = ["copy", "a.jsonl", "-o", self.url("cases")]
        self.server.stop()
        self.understudy(*copy, status=3)
        self.server.start()
        self.assertIn("2 cases were in the stream already", self.understudy(*copy).stderr)
        self.assertNotIn("another key", self.drain())
        self.assert_counted("runs/", 2, 2)
        self.assert_judged("runs/", True, cases_not_stored=4)

    def test_a_worker_warns_of_another_key(self):
        self.publish("cases", case("a"), case("b"))
        self.env["UNDERSTUDY_KEY"] = "a key that this host made up"
        self.assertEqual(self.drain().count("another key"), 1)

    def test_streams_that_would_lose_cases_or_never_end_are_refused(self):
        self.server.api("STREAM.CREATE.brief", {"name": "brief", "subjects": ["understudy.brief.>"],
                                                "retention": "interest"})
        self.assertIn("'limits'", self.understudy("ls", self.url("brief"), status=2).stderr)
        self.assertIn("into itself", self.drain(output=self.url("cases").replace("127.0.0.1", "localhost"), status=2))


if __name__ == "__main__":
    harness.main()
