"""What `capture` and `watch` give up, as /proc shows it for every thread."""
import os
import pwd
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from shadowing import METRICS, Shadowing, say

NOBODY = pwd.getpwnam("nobody")
SETS = ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"]
DAC_OVERRIDE, NET_RAW = 1 << 1, 1 << 13
needs_users = unittest.skipUnless(os.geteuid() == 0 and "4294967295" in Path("/proc/self/uid_map").read_text(),
                                  "a second user needs the tests to run as root")


def statuses(pid):
    return [dict(line.split(":\t", 1) for line in path.read_text().splitlines() if ":\t" in line)
            for path in Path(f"/proc/{pid}/task").glob("*/status")]


def capabilities(pid, sets=SETS):
    held = 0
    for status in statuses(pid):
        for name in sets:
            held |= int(status[name], 16)
    return held


def family(pid):
    children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for child in path.read_text().split()]
    return [*children, *(below for child in children for below in family(child))]


class Privileges(Shadowing):
    def assert_powerless(self, process, uid=0):
        self.assertGreater(len(statuses(process.pid)), 1)
        self.assertEqual(capabilities(process.pid), 0)
        for status in statuses(process.pid):
            self.assertEqual((status["NoNewPrivs"], status["Uid"].split()), ("1", [str(uid)] * 4))
        self.assertRegex(Path(f"/proc/{process.pid}/limits").read_text(), r"Max core file size +0 +0")

    def crash_and_restart(self, process, sets=SETS):
        say("risky")
        self.await_line("exited with status 3")
        say("hello")
        self.await_line("same")
        launcher, keeper, _, candidate = family(process.pid)
        self.assertEqual((capabilities(launcher, sets) | capabilities(keeper, sets)) & NET_RAW, 0)
        self.assertEqual(capabilities(candidate), 0)
        return candidate

    def give_folder_to_nobody(self):
        os.chown(self.folder, NOBODY.pw_uid, NOBODY.pw_gid)

    def test_no_thread_of_capture_keeps_a_capability(self):
        process = self.capture("--threads", 3)
        say("hello")
        self.await_cases(1)
        self.assert_powerless(process)

    def test_nor_does_the_thread_that_answers_a_mirror(self):
        process = self.launch("capture", "--listen", 80, "-o", "out.zst", ready="capturing on")
        say("hello", port=80)
        self.assert_powerless(process)

    def test_watch_restarts_its_candidate_without_any_and_leaves_nothing_behind(self):
        process = self.watch("crash")
        self.crash_and_restart(process)
        self.assert_powerless(process)
        started = family(process.pid)
        self.finish(process, 1)
        self.assertEqual([pid for pid in started if Path(f"/proc/{pid}").exists()], [])

    def test_a_command_that_holds_the_key_dumps_no_core(self):
        process = self.start("prlimit", "--core=unlimited", harness.PROGRAM, "redact", stdin=subprocess.PIPE)
        harness.wait_until(lambda: "pipe" in Path(f"/proc/{process.pid}/wchan").read_text(), "it to read")
        self.assertRegex(Path(f"/proc/{process.pid}/limits").read_text(), r"Max core file size +0 +0")
        process.send_signal(signal.SIGQUIT)
        self.assertEqual(os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT).si_code, os.CLD_KILLED)

    def test_an_unknown_user_is_refused_before_anything_is_made(self):
        self.assertIn("no user 'nobdy'",
                      self.understudy("capture", "-i", "lo", "--user", "nobdy", "-o", "out.zst", status=2).stderr)
        self.assertFalse((self.folder / "out.zst").exists())

    @needs_users
    def test_the_user_owns_the_output_and_the_new_key(self):
        self.give_folder_to_nobody()
        del self.env["UNDERSTUDY_KEY"]
        self.env["XDG_STATE_HOME"] = str(self.folder / "state")
        process = self.capture("--user", "nobody", "--threads", 2)
        say("hello")
        self.await_cases(1)
        self.assert_powerless(process, NOBODY.pw_uid)
        for status in statuses(process.pid):
            self.assertEqual({*status["Gid"].split(), *status["Groups"].split()}, {str(NOBODY.pw_gid)})
        self.assertEqual(Path(f"/proc/{process.pid}/mem").stat().st_uid, 0)  # so it is not dumpable
        self.finish(process, 0)
        for name in ["out.zst", "state", "state/understudy/key"]:
            self.assertEqual((self.folder / name).owner(), "nobody")

    @needs_users
    def test_watch_and_its_candidate_run_as_the_user_with_a_key_that_only_root_reads(self):
        self.give_folder_to_nobody()
        (self.folder / "key").touch(0o600)
        (self.folder / "key").write_text("for root's eyes alone")
        process = self.watch("crash", "--user", "nobody", "--key-file", "key")
        self.crash_and_restart(process)
        for pid in [process.pid, *family(process.pid)]:
            self.assertEqual(statuses(pid)[0]["Uid"].split(), [str(NOBODY.pw_uid)] * 4)
        self.assert_powerless(process, NOBODY.pw_uid)
        self.finish(process, 1)

    @needs_users
    def test_a_key_log_that_rotates_out_of_the_users_reach_is_told_of(self):
        self.give_folder_to_nobody()
        log = self.folder / "keys.log"
        log.touch(0o600)
        self.capture("--user", "nobody", "--keylog", log, *METRICS)
        self.assertEqual(self.health()[0], 200)
        log.unlink()
        log.touch(0o600)
        self.await_line("may not open the key log")
        self.assertRegex(self.health()[1], "^keylog: ")
        log.chmod(0o644)
        self.await_line("no longer refused")
        self.assertEqual(self.health()[0], 200)

    @needs_users
    def test_under_sudo_root_keeps_only_what_another_users_folder_needs(self):
        self.give_folder_to_nobody()
        process = self.watch("crash")
        self.assertIn("keeping CAP_DAC_OVERRIDE", self.printed())
        candidate = self.crash_and_restart(process)
        self.assertEqual(statuses(candidate)[0]["Uid"].split()[0], str(NOBODY.pw_uid))
        self.assertEqual(capabilities(process.pid), DAC_OVERRIDE)
        self.finish(process, 1)

    @needs_users
    def test_a_service_gives_up_its_ambient_capability(self):
        self.give_folder_to_nobody()
        program = shutil.copy(harness.PROGRAM, self.folder)
        process = self.watch("crash", program=[
            "setpriv", "--reuid=nobody", f"--regid={NOBODY.pw_gid}", "--clear-groups", "--inh-caps=+net_raw",
            "--ambient-caps=+net_raw", program])
        held = [name for name in SETS if name != "CapBnd"]
        self.crash_and_restart(process, held)
        self.assertEqual(capabilities(process.pid, held), 0)


if __name__ == "__main__":
    if os.geteuid() == 0 and "UNDERSTUDY_TEST_NETWORK" not in os.environ:
        # Without the harness's user namespace, in which there is one user.
        if subprocess.run(["unshare", "--net", "true"], stderr=subprocess.DEVNULL).returncode == 0:
            os.execvpe("unshare", ["unshare", "--net", sys.executable, "-B", *sys.argv],
                       {**os.environ, "UNDERSTUDY_TEST_NETWORK": "1"})
    harness.main()
