"""SIGHUP, under the running program."""
import json
import os
import pty
import signal
import subprocess

import harness
from shadowing import Shadowing, say

MASK = "redact: {paths: {$.note: mask, $.reply: mask}}\n"
OTHER = "redact: {paths: {$.remark: mask}, patterns: {'zebra\\d': drop}}\n"
HEARING = ["env", "--default-signal=HUP", harness.PROGRAM]  # even if the tests run under nohup


class Reload(Shadowing):
    def setUp(self):
        super().setUp()
        self.config = self.folder / "understudy.yaml"
        self.config.write_text("{}")

    def reload(self, text, answer="reloaded understudy.yaml"):
        before = self.printed().count(answer)
        self.config.write_text(text)
        self.running.send_signal(signal.SIGHUP)
        self.await_line(answer, before + 1)

    def notes(self, cases):
        return ["crumpled" in json.dumps(case["turns"]) for case in cases]

    def test_every_thread_follows_new_rules_and_keeps_them_when_the_next_are_bad(self):
        process = self.capture("--threads", 3)
        note = "the box was crumpled " * 20_000  # long enough to be remembered, and to fill a batch
        for _ in range(4):
            say("hello", note=note)
        self.await_cases(4)
        self.reload(MASK)
        self.reload("redact: {paths: {$.note: msak}}", "old rules stay: understudy.yaml:1:")
        self.reload("", "old rules stay: understudy.yaml is empty")
        self.config.unlink()
        process.send_signal(signal.SIGHUP)
        self.await_line("old rules stay: cannot read")
        for _ in range(4):
            say("hello", note=note)
        self.assertEqual(self.notes(self.finish(process, 0)), [True] * 4 + [False] * 4)
        account = self.account("capture")
        self.assertEqual((account["config_reloads"], account["config_reloads_refused"]), (1, 3))

    def test_filters_change_and_what_cannot_is_named(self):
        self.config.write_text("capture: {trace-header: x-one, threads: 1}")
        process = self.capture()
        say("hello")
        self.await_cases(1)
        self.reload("capture: {skip-path: /chat, trace-header: x-two}\nignore: [meta.build]")
        self.await_line("need a restart: capture.trace-header, ignore, capture.threads\n")
        self.reload("capture: {skip-path: chat}", "no path can match")
        say("hello")
        self.assertEqual(len(self.finish(process, 0)), 1)
        self.assertEqual(self.account("capture")["turn_filtered_by_path"], 1)

    def test_a_queued_case_is_judged_under_the_rules_that_it_was_captured_under(self):
        process = self.break_candidate()
        for number, rules in enumerate([MASK, OTHER, "{}", MASK], 1):
            for _ in range(3):
                say("hello", note="crumpled")
            harness.wait_until(lambda: self.metric("capture_cases_total") == 1 + 3 * number, "the cases")
            self.reload(rules)
        say("hello", note="crumpled")
        (self.folder / "switch/off").unlink()
        self.await_line("started again")
        cases = self.finish(process, 1)[1:]
        self.assertEqual([case["verdict"]["outcome"] for case in cases], ["same"] * 13)
        self.assertEqual(self.notes(cases), [True] * 3 + [False] * 3 + [True] * 6 + [False])
        # The replies are the candidate's own, so replay has redacted them.
        self.assertEqual(["Hello." in json.dumps(case["turns"]) for case in cases], self.notes(cases))

    def test_a_signal_during_the_start_waits_for_it(self):
        os.mkfifo(self.folder / "key")
        with (self.folder / "log").open("w") as log:
            self.running = self.start(*HEARING, "capture", "--listen", 9000, "--key-file", "key", "-o", "out.zst",
                                      stderr=log)
        with open(self.folder / "key", "w") as key:
            self.running.send_signal(signal.SIGHUP)
            key.write("a key that is slow to come")
        self.await_line("reloaded understudy.yaml")

    def test_a_command_with_nothing_to_reload_ends_in_good_order(self):
        process = self.launch("sink", "--listen", 9000, "-o", "out.zst", ready="Ctrl-C", program=HEARING)
        process.send_signal(signal.SIGHUP)
        self.assertEqual(process.wait(60), 0)

    def test_a_terminal_that_closes_ends_the_capture_in_good_order(self):
        ours, theirs = pty.openpty()
        process = self.start("setsid", "--ctty", *HEARING, "capture", "-i", "lo", "--port", 8080, "-o", "out.zst",
                             stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL)
        os.close(theirs)
        self.assertIn(b"capturing on", os.read(ours, 4096))
        say("hello")
        os.close(ours)
        self.assertEqual(process.wait(60), 0)
        self.assertEqual(len(harness.read_cases(self.folder / "out.zst")), 1)


if __name__ == "__main__":
    harness.main()
