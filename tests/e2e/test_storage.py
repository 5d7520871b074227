"""Output that lasts: rotation, retention, kill -9 and a full disk. Every case ends as stored or counted."""
import http.client
import json
import os
import random
import resource
import shutil
import signal
import string
import subprocess
from pathlib import Path

import harness

AGENT = ["/usr/bin/python3", "agent.py", 8081]
QUICK = ["--listen", 9000, "--settle", "20ms"]


class Storage(harness.Scratch):
    def setUp(self):
        super().setUp()
        self.out, self.log, self.sent = self.folder / "out", self.folder / "log", 0
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")

    def launch(self, *args, **options):
        with self.log.open("w") as log:
            process = self.start(harness.PROGRAM, *args, stdout=log, stderr=log, **options)
        self.await_words("press Ctrl-C")
        return process

    def await_words(self, words):
        harness.wait_until(lambda: words in self.log.read_text(), f"{words!r} in the log")

    def send(self, count=1, noise=0, words=0):
        """`noise` is bytes that do not compress; `words` do, a little, but get past redaction."""
        client = http.client.HTTPConnection("127.0.0.1", 9000, timeout=20)
        for _ in range(count):
            self.sent += 1
            chance = random.Random(self.sent)
            message = " ".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(words))
            body = json.dumps({"conversation_id": f"c{self.sent}", "message": message}).encode()
            client.request("POST", f"/chat/{self.sent}", chance.randbytes(noise) or body,
                           {"content-type": "application/octet-stream" if noise else "application/json"})
            client.getresponse().read()
        client.close()

    def stop(self, process, status=0):
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), status, self.log.read_text())
        return self.log.read_text()

    def files(self):
        return sorted(self.out.glob("2*"))

    def records(self, *paths):
        text = subprocess.run(["zstd", "-dcq", *(paths or self.files())], stdin=subprocess.DEVNULL,
                              capture_output=True).stdout
        return [json.loads(line) for line in text.split(b"\n")[:-1]]

    def stored(self, *paths):
        return [record for record in self.records(*paths) if record["type"] == "case"]

    def await_stored(self):
        harness.wait_until(lambda: len(self.stored()) == self.sent, "the cases to be stored")

    def total(self, stage, name):
        return sum(record["counters"][name] for record in self.records() if record.get("stage") == stage)

    def small_disk(self):
        self.out.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "small", self.out], check=True)
        self.addCleanup(subprocess.run, ["umount", "-l", self.out])

    def fill_disk(self):
        with self.assertRaises(OSError):
            (self.out / ".ballast").write_bytes(bytes(2 << 20))

    def make_room(self):
        subprocess.run(["mount", "-o", "remount,size=100m", self.out], check=True)


class Rotation(Storage):
    def test_each_file_is_whole_signed_private_and_has_its_own_account(self):
        subprocess.run("openssl genpkey -algorithm ed25519 -out k && openssl pkey -in k -pubout -out k.pub",
                       shell=True, check=True, cwd=self.folder)
        process = self.launch("capture", *QUICK, "--rotate-age", "50ms", "--sign", "k", "-o", "out/", umask=0o277)
        for _ in range(2):
            self.send(3)
            self.await_stored()
            harness.wait_until(lambda: self.total("capture", "cases") == self.sent, "the period's account")
        self.stop(process)
        self.understudy("verify", "out", "--key", "k.pub")
        self.assertGreaterEqual(len(self.files()), 3)
        self.assertEqual([case["turns"][0]["request"]["target"] for case in self.stored()],
                         [f"/chat/{n}" for n in range(1, 7)])
        self.assertEqual(self.total("capture", "cases"), 6)
        self.assertEqual({path.stat().st_mode & 0o777 for path in self.out.iterdir()}, {0o600})
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o700)

    def test_retention_counts_what_it_removes(self):
        process = self.launch("capture", *QUICK, "--no-redact", "--retain-size", "100K", "-o", "out/")
        self.send(20, noise=30000)
        said = self.stop(process)
        self.assertLessEqual(sum(path.stat().st_size for path in self.files()), 140 * 1024)
        self.assertIn(f"{20 - len(self.stored())} cases were in those files", said)
        self.assertEqual(self.stored()[-1]["turns"][0]["request"]["target"], "/chat/20")

    def test_a_file_that_may_not_grow_makes_way_for_the_next(self):
        process = self.launch("capture", *QUICK, "--no-redact", "--rotate-size", "1G", "-o", "out/")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (120000, 120000))
        for _ in range(2):
            self.send(noise=70000)
            self.await_stored()
        self.stop(process)
        self.understudy("verify", "out")
        self.assertEqual(len(self.files()), 2)


class Kills(Storage):
    def test_readers_tell_a_live_file_from_a_cut_one_and_a_restart_carries_on(self):
        process = self.launch("capture", *QUICK, "-o", "out/")
        self.assertIn("no case yet", self.understudy("ls", "out", status=2).stderr)
        self.send(2)
        self.await_stored()
        self.assertIn("still being written", self.understudy("verify", "out", status=1).stdout)
        self.assertIn("still being written", self.understudy("copy", "out", "-o", "so-far").stderr)
        process.kill()
        process.wait()

        idle = self.launch("capture", *QUICK, "-o", "out/")
        idle.kill()
        idle.wait()
        self.assertEqual(self.understudy("verify", "out", status=1).stdout.count("truncated"), 2)

        process = self.launch("capture", *QUICK, "-o", "out/")
        self.send(2)
        self.stop(process)
        self.assertEqual(sorted(self.out.iterdir()), self.files())
        self.assertEqual([len(self.stored(path)) for path in self.files()], [2, 0, 2])
        listed = self.understudy("ls", "out", status=2)
        self.assertIn("writer was killed", listed.stderr)
        for case in self.stored():
            self.assertIn(case["id"][:8], listed.stdout)

    def test_a_kill_amid_rotation_leaves_no_fault_but_cut_tails(self):
        for _ in range(3):
            before = len(self.files())
            process = self.launch("capture", *QUICK, "--rotate-size", "1", "-o", "out/")
            while len(self.files()) < before + 3:
                self.send(10)
            process.kill()
            process.wait()
        lines = self.understudy("verify", "out", status=1).stdout.splitlines()
        self.assertEqual([line for line in lines if "intact" not in line and "it is truncated" not in line], [])
        self.assertGreaterEqual(sum("intact" in line for line in lines), 3)


class FullDisk(Storage):
    def setUp(self):
        super().setUp()
        self.small_disk()

    def test_it_holds_what_it_can_counts_the_rest_and_resumes(self):
        self.fill_disk()
        process = self.launch("capture", *QUICK, "--no-redact", "--rotate-size", "1M", "-o", "out/")
        self.await_words("No space left")
        self.send(20, noise=1 << 20)
        harness.wait_until(lambda: "cases_not_stored" in self.log.read_text(), "a case to be dropped")
        self.make_room()
        self.await_words("again")
        self.send()
        said = self.stop(process, 3)
        self.assertEqual(said.count("No space left"), 1)
        self.assertGreaterEqual(len(self.stored()), 16)
        self.assertEqual(len(self.stored()) + self.total("store", "cases_not_stored"), self.sent)
        self.understudy("verify", "out")

    def test_a_disk_that_stays_full_still_takes_the_account_and_the_seal(self):
        for name in ("out/2.zst", "out/"):
            self.sent = 0
            process = self.launch("capture", *QUICK, "--no-redact", "-o", name)
            self.send()
            self.await_stored()
            self.fill_disk()
            self.send(3, noise=50000)
            self.assertIn("3 cases were dropped", self.stop(process, 3))
            self.assertIn("cases_not_stored", self.understudy("verify", "--account", "out").stdout)
            self.assertEqual((len(self.stored()), self.total("store", "cases_not_stored")), (1, 3))
            for path in self.out.iterdir():
                path.unlink()

    def test_watch_queues_in_memory_and_its_report_counts_each_case_once(self):
        process = self.launch("watch", *QUICK, "--agent-port", 8081, "--quiet-time", "20ms", "--rotate-age", "50ms",
                              "-o", "out/", "--", *AGENT)
        self.send(2)
        self.await_stored()
        self.fill_disk()
        self.send(3, words=2000)
        self.await_words("No space left")
        self.make_room()
        self.await_stored()
        self.fill_disk_again()
        self.send(2, words=4000)
        self.stop(process, 3)
        report = json.loads(self.understudy("report", "out", "--format", "json").stdout)
        self.assertEqual(len(self.stored()) + report["coverage"]["cases_shed"], self.sent)
        self.assertEqual(report["coverage"]["cases_shed"], 2)
        self.assertEqual(self.total("capture", "cases"), self.sent)
        self.assertTrue(all(self.records(path)[1]["type"] == "provenance" for path in self.files()))
        self.check_that_a_report_misses_a_removed_file_aloud()

    def check_that_a_report_misses_a_removed_file_aloud(self):
        os.mkfifo(self.folder / "pipe")
        first = self.files()[0]
        report = self.start(harness.PROGRAM, "report", "pipe", "out", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        with open(self.folder / "pipe", "wb") as pipe:  # by now the folder has been listed
            pipe.write(first.read_bytes())
            first.unlink()
        self.assertIn(f"{first.name} is gone", report.communicate(timeout=60)[0].decode())
        self.assertEqual(report.returncode, 2)

    def fill_disk_again(self):
        used = shutil.disk_usage(self.out).used
        subprocess.run(["mount", "-o", f"remount,size={used + (1 << 20)}", self.out], check=True)
        with self.assertRaises(OSError):
            (self.out / ".more").write_bytes(bytes(2 << 20))

    def test_the_sink_answers_on_while_its_disk_is_full(self):
        self.fill_disk()
        process = self.launch("sink", "--listen", 9000, "--settle", "20ms", "-o", "out/")
        self.send(2)
        self.await_words("No space left")
        self.make_room()
        self.await_words("again")
        self.stop(process)
        self.assertEqual(sum(len(turn["calls"]) for case in self.stored() for turn in case["turns"]), 2)


if __name__ == "__main__":
    harness.main()
