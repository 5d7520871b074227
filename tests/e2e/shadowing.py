"""A production on loopback, and `capture` or `watch` left running beside it."""
import http.client
import json
import shutil
import signal
import subprocess
from pathlib import Path

import harness
import monitoring

AGENT = ["/usr/bin/python3", "agent.py"]
METRICS = ["--metrics", 9100]


def say(message, port=8080, **fields):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("POST", "/chat", json.dumps({"message": message, **fields}),
                       {"content-type": "application/json"})
    answer = connection.getresponse().read()
    connection.close()
    return json.loads(answer or "{}")


class Shadowing(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        self.start(*AGENT, 8080)
        harness.wait_for_port(8080)

    def launch(self, *args, ready, program=(harness.PROGRAM,), **options):
        with (self.folder / "log").open("w") as log:
            self.running = self.start(*program, *args, stdout=log, stderr=subprocess.STDOUT, **options)
        self.await_line(ready)
        return self.running

    def capture(self, *args, interface="lo", settle="50ms", **options):
        return self.launch("capture", "-i", interface, "--port", 8080, "--settle", settle, *args, "-o", "out.zst",
                           ready="capturing on", **options)

    def watch(self, flaw, *args, agent=AGENT, output="out.zst", **options):
        return self.launch("watch", "-i", "lo", "--port", 8080, "--settle", "50ms", "--quiet-time", "20ms", *args,
                           "-o", output, "--", *agent, 8080, flaw, ready="watching", **options)

    def printed(self):
        return (self.folder / "log").read_text()

    def await_line(self, text, times=1):
        def is_there():
            has_ended = self.running.poll() is not None
            found = self.printed().count(text) >= times
            self.assertTrue(found or not has_ended, self.printed())
            return found

        try:
            harness.wait_until(is_there, repr(text))
        except AssertionError as failure:
            raise AssertionError(f"{failure}, after:\n{self.printed()}") from None

    def await_cases(self, count):
        def stored():
            text = subprocess.run(["zstd", "-dcq", self.folder / "out.zst"], capture_output=True).stdout
            return text.count(b'{"type":"case"')

        harness.wait_until(lambda: stored() >= count, f"{count} cases")

    def health(self):
        """Of a command that was given METRICS."""
        return monitoring.get(9100, "/healthz")

    def metric(self, name):
        return monitoring.scrape(9100)[f"understudy_{name}"]

    def break_candidate(self):
        """Watches one that has crashed, and will not start again until switch/off is removed."""
        (self.folder / "switch").mkdir()
        process = self.watch("crash", *METRICS, agent=[
            "sh", "-c", 'test -e switch/off && exit 9; exec /usr/bin/python3 agent.py "$@"', "sh"])
        (self.folder / "switch/off").touch()
        say("risky")
        self.await_line("exited with status 3")
        return process

    def finish(self, process, status):
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), status, self.printed())
        return harness.read_cases(self.folder / "out.zst")

    def account(self, stage):
        records = harness.read_records(self.folder / "out.zst")
        return next(record["counters"] for record in records if record.get("stage") == stage)
