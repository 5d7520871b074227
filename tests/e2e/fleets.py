"""What the tests of workers, of joining and of a whole fleet share."""
import itertools
import json
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import harness
import streaming
from recordings import PYTHON, post

REDELIVER = ["--redeliver-after", "1s"]
LINKS = itertools.count()


def turn(message, second=0, **more):
    return {**post("http://agent.test/chat", {"message": message, **more}, {"reply": "Hello."},
                   started=f"2026-03-01T09:00:{second:02}Z"), "calls": []}


def case(id_, *turns, **more):
    return {"type": "case", "id": id_, "turns": turns or [turn("hello")], **more}


def messages_of(stored):
    return [json.loads(one["request"]["body"])["message"] for one in stored["turns"]]


class Fleet(harness.Scratch):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("scripted_agent.py"), self.folder / "agent.py")
        self.server = streaming.Server(self)
        self.url = self.server.url
        self.logs = 0

    def publish(self, name, *records):
        lines = [{"type": "header", "format": 1, "redacted": False, "key_id": "k"}, *records]
        self.understudy("copy", "-", "-o", self.url(name), input="".join(json.dumps(one) + "\n" for one in lines))

    def capture_replicas(self, *outputs):
        """Starts a replica for each output, on a link of its own, and returns their capturers."""
        self.hosts, self.requests, capturers = [], 0, []
        for output in outputs:
            number = next(LINKS)
            replica = self.start("unshare", "--net", PYTHON, Path(__file__).with_name("programs") / "replica.py",
                                 stdout=subprocess.PIPE)
            replica.stdout.readline()
            subprocess.run(f"""ip link add v{number} type veth peer name eth0 netns {replica.pid}
                ip address add 10.9.{number}.1/24 dev v{number}; ip link set v{number} up
                nsenter -t {replica.pid} -n sh -c 'ip address add 10.9.{number}.2/24 dev eth0; ip link set eth0 up'
                """, shell=True, check=True)
            self.hosts.append(f"10.9.{number}.2")
            capturers.append(self.launch("capturing", "capture", "-i", f"v{number}", "--port", 8080,
                                         "--settle", "200ms", "-o", output))
        return capturers

    def converse(self, *turns):
        """Sends the turns to the replicas in rotation."""
        known = {}
        for said in turns:
            url = f"http://{self.hosts[self.requests % len(self.hosts)]}:8080/chat"
            self.requests += 1
            sent = urllib.request.Request(url, json.dumps({**said, **known}).encode(),
                                          {"content-type": "application/json"})
            with urllib.request.urlopen(sent, timeout=20) as response:
                known = {"conversation_id": json.load(response)["conversation_id"]}

    def launch(self, ready, *args, **options):
        """Starts the program, and waits until it says `ready`."""
        self.logs += 1
        log = self.folder / f"{self.logs}.log"
        with log.open("w") as output:
            process = self.start(harness.PROGRAM, *args, stdout=output, stderr=subprocess.STDOUT, **options)
        process.said = log.read_text
        harness.wait_until(lambda: ready in process.said() or process.poll() is not None, ready)
        self.assertIn(ready, process.said())
        return process

    def replaying(self, *options, output="runs/", flaw="slow", agent="agent.py"):
        return ["replay", self.url("cases"), *REDELIVER, "--port", 8081, "--quiet-time", "20ms", *options,
                "-o", output, "--", PYTHON, agent, 8081, flaw]

    def worker(self, *options, **more):
        return self.launch("replaying the stream", *self.replaying(*options, **more))

    def joiner(self, *options, output=None):
        return self.launch("following", "copy", self.url("parts"), "--follow", *REDELIVER, *options,
                           "-o", output or self.url("cases"))

    def finish(self, process, status=0, how=signal.SIGTERM):
        if how:
            process.send_signal(how)
        self.assertEqual(process.wait(60), status, process.said())

    def group(self, stream="cases", name="replay"):
        return self.server.api(f"CONSUMER.INFO.{stream}.{name}")

    def stored(self, place):
        return [json.loads(line) for line in self.understudy("show", place, "--format", "json").stdout.splitlines()]

    def report(self, *runs, status=0):
        done = self.understudy("report", *runs, "--format", "json", status=status)
        return json.loads(done.stdout), done.stderr

    def assert_counted(self, run, cases, plays, status=0):
        report = self.report(run, status=status)[0]
        self.assertEqual((report["cases"], report["plays"]), (cases, plays))
        return report
