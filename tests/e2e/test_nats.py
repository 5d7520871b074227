"""Writing to and reading from a real NATS server, through its faults."""
import http.client
import json
import random
import shutil
import signal
import subprocess
from pathlib import Path

import harness
import recordings
import streaming


def noise(size):
    """Text that compresses to about that size, and that redaction leaves alone."""
    return "".join(random.Random(size).choices("+-*/=<>()[]^~|!?", k=size * 2))


def frame(*records):
    text = "".join(json.dumps(record) + "\n" for record in records)
    return subprocess.run(["zstd", "-cq"], input=text.encode(), check=True, stdout=subprocess.PIPE).stdout


class Streams(harness.Scratch):
    def fixture(self, name, ids, size=0):
        calls = [recordings.get("http://shop.test/a", body=noise(size))]
        recordings.write_cases(self.folder / name, {id_: calls for id_ in ids})
        return name

    def cases_in(self, source, status=0):
        self.said = self.understudy("copy", source, "-o", "out.zst", "--force", status=status).stderr
        return harness.read_cases(self.folder / "out.zst")

    def ids_in(self, source, status=0):
        return [case["id"] for case in self.cases_in(source, status)]

    def spooled(self):
        return sorted(self.folder.glob("**/*.spool"))


class Messages(Streams):
    def test_cases_of_any_size_come_back_as_they_went_and_stay_there(self):
        server = streaming.Server(self, "max_payload: 4096")
        url = server.url("cases")
        files = [self.fixture("small.jsonl", ["a1", "a2"]), self.fixture("large.jsonl", ["b1"], 20000)]
        self.understudy("copy", *files, "-o", "direct.zst")
        self.understudy("copy", *files, "-o", url)
        self.assertEqual(self.cases_in(url), harness.read_cases(self.folder / "direct.zst"))
        self.assertEqual(self.spooled(), [])

        info = server.api("STREAM.INFO.cases")
        self.assertEqual((info["config"]["storage"], info["config"]["discard"]), ("file", "new"))
        self.assertEqual((server.case_count("cases"), info["state"]["consumer_count"]), (3, 0))
        self.assertEqual(server.message("cases", 3)[0], "understudy.cases.part")
        (self.folder / "message.zst").write_bytes(server.message("cases", 1)[2])
        self.assertEqual(self.ids_in("message.zst"), ["a1"])

        self.assertIn("b1", self.understudy("ls", url).stdout)
        self.assertIn("shop.test", self.understudy("show", url, "a2").stdout)
        self.assertIn("more than one case", self.understudy("show", url, "a", status=2).stderr)
        self.assertIn("readable, 3 cases", self.understudy("verify", url).stdout)
        self.assertIn("there is no stream", self.understudy("ls", server.url("other"), status=2).stderr)

    def test_a_damaged_message_costs_only_itself_and_a_twin_nothing(self):
        server = streaming.Server(self, "max_payload: 4096")
        url, header = server.url("cases"), {"type": "header", "format": 1, "redacted": True}
        server.api("STREAM.CREATE.cases", {"name": "cases", "subjects": ["understudy.cases.*"], "storage": "memory",
                                           "duplicate_window": 100_000_000})
        self.understudy("copy", self.fixture("a.jsonl", ["a1"]), self.fixture("b.jsonl", ["b1"], 9000), "-o", url)
        server.api("STREAM.MSG.DELETE.cases", {"seq": 2})
        subject, headers, data = server.message("cases", 1)
        harness.wait_until(lambda: "duplicate" not in server.request(subject, data, headers), "the id to be forgotten")
        case = {"type": "case", "id": "raw", "turns": []}
        for damaged in [b"junk", data[:-1], frame({**header, "redacted": False}, case), frame({**header, "format": 9})]:
            server.request(subject, damaged)
        server.request("understudy.cases.part", data[:20])  # of a case whose writer never finished
        self.understudy("copy", self.fixture("c.jsonl", ["c1"]), "-o", url)

        checked = self.understudy("verify", url, status=1)
        self.assertIn("2 cases readable, 5 faults", checked.stdout)
        for cause in ["parts is missing", "intact zstd frame", "not marked as redacted", "format 9"]:
            self.assertIn(cause, checked.stderr)
        self.assertEqual(self.ids_in(url, status=2), ["a1", "c1"])
        self.assertEqual(server.api("STREAM.INFO.cases")["config"]["storage"], "memory")

    def test_a_full_stream_refuses_and_the_rest_follows_once_there_is_room(self):
        server = streaming.Server(self)
        url = server.url("cases")
        config = {"name": "cases", "subjects": ["understudy.cases.>"], "discard": "new", "max_msg_size": 1024}
        server.api("STREAM.CREATE.cases", {**config, "max_bytes": 9000})
        said = self.understudy("copy", self.fixture("a.jsonl", ["a1", "a2", "a3"], 4000), "-o", url, status=3).stderr
        self.assertRegex(said, "2 cases wait in .*maximum bytes")
        self.assertEqual(self.ids_in(url), ["a1"])
        server.api("STREAM.UPDATE.cases", config)
        self.understudy("copy", self.fixture("b.jsonl", ["b1"]), "-o", url)
        self.assertEqual(self.ids_in(url), ["a1", "a2", "a3", "b1"])

    def test_what_cannot_work_is_refused_before_anything_is_published(self):
        server = streaming.Server(self)
        server.api("STREAM.CREATE.orders", {"name": "orders", "subjects": ["orders.>"]})
        cases = self.fixture("a.jsonl", ["a1"])
        for words, cause in [
            (["capture", "--listen", 9000, "--no-redact", "-o", server.url("raw")], "unredacted"),
            (["copy", cases, "-o", server.url("orders")], "other subjects"),
            (["copy", cases, "-o", server.url("a.b")], "letters, digits"),
            (["copy", cases, "-o", server.url("x"), "--spool", cases], "as a spool"),
        ]:
            self.assertIn(cause, self.understudy(*words, status=2).stderr)
        self.assertEqual(server.api("STREAM.NAMES")["streams"], ["orders"])
        self.assertEqual(self.spooled(), [])


class Groups(Streams, recordings.Replaying):
    def test_a_poisonous_case_and_a_damaged_one_are_counted_and_the_rest_is_played(self):
        server = streaming.Server(self, "max_payload: 4096")
        url = server.url("cases")
        self.understudy("copy", self.fixture("a.jsonl", ["poison", "sound"], 9000), "-o", url)
        server.request("understudy.cases.case", b"junk")
        config = {"durable_name": "ours", "ack_policy": "explicit", "filter_subject": "understudy.cases.case"}
        server.api("CONSUMER.DURABLE.CREATE.cases.ours", {"stream_name": "cases", "config": config})
        server.hand_out_and_release("cases", "ours", 5)
        done = self.understudy("replay", url, "--group", "ours", "--drain", "--port", 8080, "--quiet-time", "20ms",
                               "-o", "run.zst", "--", recordings.PYTHON, "caller.py", status=1)
        self.assertIn("case poison is given up", done.stderr)
        self.assertIn("not one intact zstd frame", done.stderr)
        self.assertEqual([case["id"] for case in harness.read_cases(self.folder / "run.zst")], ["sound"])
        state = server.api("CONSUMER.INFO.cases.ours")
        self.assertEqual((state["num_pending"], state["num_ack_pending"]), (0, 0))


class Outages(Streams):
    def setUp(self):
        super().setUp()
        self.server = streaming.Server(self, running=False)
        self.url = self.server.url("cases")

    def launch(self, port, *options, command=("capture",)):
        log = self.folder / f"{port}.log"
        with log.open("w") as output:
            process = self.start(harness.PROGRAM, *command, "--listen", port, "--settle", "20ms", "-o", self.url,
                                 "--metrics", port + 100, *options, stdout=output, stderr=output)
        process.port, process.log = port, log
        self.await_words(process, "press Ctrl-C")
        return process

    def await_words(self, process, words):
        harness.wait_until(lambda: words in process.log.read_text(), f"{words!r} in the log")

    def ask(self, port, *request):
        client = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
        client.request(*request)
        with client.getresponse() as response:
            text = response.read().decode()
        client.close()
        return text

    def send(self, process, *names, size=0):
        for name in names:
            body = json.dumps({"conversation_id": name, "message": noise(size)})
            self.ask(process.port, "POST", f"/{name}", body, {"content-type": "application/json"})

    def await_metric(self, process, line):
        harness.wait_until(lambda: f"\nunderstudy_{line}\n" in self.ask(process.port + 100, "GET", "/metrics"), line)

    def stop(self, process, status=0):
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(60), status, process.log.read_text())

    def names(self):
        return [case["turns"][0]["request"]["target"][1:] for case in self.cases_in(self.url)]

    def test_what_two_capturers_spooled_is_sent_in_order_by_the_next_start(self):
        first, second = self.launch(9000), self.launch(9001)
        self.send(first, "a", "b")
        self.await_metric(first, "spool_cases 2")
        self.send(second, "c")
        self.await_metric(second, "spool_cases 1")
        first.kill()
        first.wait()
        self.stop(second)
        self.assertIn(f"1 case waits in {self.folder}/state/understudy/spool/", second.log.read_text())
        self.assertEqual({path.stat().st_mode & 0o777 for path in self.spooled()}, {0o600})
        with self.spooled()[0].open("ab") as spool:
            spool.write(b"usq1W cut short")

        third = self.launch(9002)
        self.send(third, "d")
        self.server.start()
        self.await_words(third, "again")
        self.await_metric(third, "spool_cases 0")
        self.stop(third, status=3)
        self.assertEqual((self.names(), self.spooled()), (["a", "b", "c", "d"], []))
        self.assertRegex(self.understudy("verify", self.url, "--account").stdout, "1 +entries of the spool")

    def test_capture_goes_on_while_the_server_stalls_and_counts_what_overflows(self):
        self.server.start()
        process = self.launch(9000, "--spool", "spool", "--spool-size", "32K")
        self.send(process, "first")
        self.await_metric(process, "store_stream_sent_total 1")
        self.server.process.send_signal(signal.SIGSTOP)
        self.send(process, *"abcde", size=8000)
        self.await_metric(process, "store_spool_overflow_total 2")
        self.assertLessEqual(sum(path.stat().st_size for path in self.spooled()), 32 * 1024)
        self.server.restart(signal.SIGKILL)
        self.await_metric(process, "spool_cases 0")
        self.send(process, "last")
        self.stop(process, status=3)
        self.assertEqual(self.names(), ["first", "a", "b", "c", "last"])
        self.assertRegex(self.understudy("verify", self.url, "--account").stdout, "2 +cases were dropped")

    def test_a_disk_with_room_for_one_case_carries_them_all_and_a_full_one_is_told_of_once(self):
        self.server.start()
        disk = self.folder / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32k,mode=700", "none", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", "-l", disk])
        process = self.launch(9000, "--spool", disk)
        for count, name in enumerate("ab", 1):
            self.send(process, name, size=20000)
            self.await_metric(process, f"store_stream_sent_total {count}")
        self.send(process, "c", "d", size=40000)
        self.await_metric(process, "store_spool_overflow_total 2")
        self.server.api("STREAM.DELETE.cases")  # so that the first try at the end fails
        self.send(process, "e")
        self.stop(process, status=3)
        said = process.log.read_text()
        self.assertEqual((said.count("No space left"), said.count("wait in"), self.names()), (1, 0, ["e"]))

    def test_watch_and_sink_write_runs_that_report_reads(self):
        self.server.start()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        watch = self.launch(9000, "--port", 8081, "--quiet-time", "20ms", "--", recordings.PYTHON, "agent.py", 8081,
                            command=["watch"])
        sink = self.launch(9001, command=["sink"])
        self.send(watch, "a")
        self.send(sink, "b")
        harness.wait_until(lambda: self.server.case_count("cases") == 2, "both cases")
        for process in watch, sink:
            process.send_signal(signal.SIGTERM)
            self.assertIn(process.wait(60), (0, 1), process.log.read_text())
        self.assertIn("agent.py", self.understudy("report", self.url, "--format", "json").stdout)


if __name__ == "__main__":
    harness.main()
