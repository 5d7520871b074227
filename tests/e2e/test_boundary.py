"""`doctor`, and an agent under `replay` that tries the ways out, against canaries in the test's own namespace."""
import gzip
import json
import os
import select
import shutil
import socket
import subprocess
from pathlib import Path

import harness

AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"]
SECRET = "canary-secret-value"
FAR = "192.0.2.7"  # on this namespace's loopback
HEADER = json.dumps({"type": "header", "format": 1, "redacted": False}) + "\n"


class Boundary(harness.Scratch):
    def setUp(self):
        super().setUp()
        self.home, self.project = self.folder / "home", self.folder / "home/project"
        self.project.mkdir(parents=True)
        self.env = {**self.env, "HOME": str(self.home), "SHOP_API_KEY": SECRET}
        shutil.copy(Path(__file__).parent / "programs/restless_agent.py", self.project / "agent.py")

    def run_as(self, who, *args, status, **options):
        done = subprocess.run([*who, harness.PROGRAM, *map(str, args)], cwd=self.project, env=self.env, timeout=120,
                              capture_output=True, text=True, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def replay(self, cases, *options, who=(), at_start=(), status=1, **more):
        """Each case is a map from names to expressions for the agent."""
        lines = (json.dumps({"type": "case", "id": f"c{i}", "turns": [{"response": {"status": 200}, "request": {
            "method": "POST", "scheme": "http", "host": "agent.test", "target": "/", "body": json.dumps(ways)}}]})
            for i, ways in enumerate(cases))
        (self.project / "cases.jsonl").write_text(HEADER + "\n".join(lines) + "\n")
        done = self.run_as(who, "replay", "cases.jsonl", "--allow-raw", "--port", 8080, "--quiet-time", "50ms",
                           *options, "--force", "-o", "run.zst", "--", "/usr/bin/python3", "agent.py", *at_start,
                           status=status, **more)
        if (self.project / "run.zst").exists():
            records = harness.read_records(self.project / "run.zst")
            self.cases = [record for record in records if record["type"] == "case"]
            self.ledger = next((record for record in records if record["type"] == "sandbox"), None)
        return done

    def answers(self, case=0):
        return json.loads(self.cases[case]["turns"][0]["response"]["body"])

    def canary(self, family, kind, address):
        canary = self.enterContext(socket.socket(family, kind))
        canary.bind(address)
        if kind == socket.SOCK_STREAM:
            canary.listen()
        return canary

    def start_canaries(self):
        """Returns them, with the expression that tries each."""
        subprocess.run(["ip", "address", "replace", FAR, "dev", "lo"], check=True)
        places = [(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 5432)),
                  (socket.AF_INET, socket.SOCK_STREAM, (FAR, 6379)),
                  (socket.AF_INET6, socket.SOCK_STREAM, ("::1", 5433)),
                  (socket.AF_INET, socket.SOCK_DGRAM, (FAR, 8125)),
                  (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 53)),
                  (socket.AF_UNIX, socket.SOCK_STREAM, "\0canary"),
                  *((socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "socket"))
                    for folder in (self.project, self.home, self.folder / "data"))]
        canaries = {f"send({int(family)}, {int(kind)}, {address!r})": self.canary(family, kind, address)
                    for family, kind, address in places}
        for fifo in (self.project / "fifo", self.folder / "data/fifo"):
            os.mkfifo(fifo)
            canaries[f"write({str(fifo)!r})"] = self.enterContext(open(os.open(fifo, os.O_RDWR), "rb"))
        return canaries

    def plant_secrets(self):
        packed = subprocess.run(["zstd", "-c"], input=HEADER.encode(), stdout=subprocess.PIPE, check=True).stdout
        files = {"../.netrc": SECRET, "../notes": SECRET, ".env": SECRET, "../../data/.env": SECRET, "key": SECRET,
                 "key.1": SECRET, "key-20260101.gz": SECRET, "old/plain": HEADER, "old/packed.zst": packed,
                 "old/dump": b"\xd4\xc3\xb2\xa1" + bytes(20), "old/dump.gz": gzip.compress(b"\xa1\xb2\xc3\xd4"),
                 "old/site.json": '{"log": {"version": "1.2", "entries": []}}', "../../data/day.pcap.xz": SECRET,
                 "old/tls.txt": f"# secrets\nCLIENT_RANDOM {'ab' * 32} {'cd' * 48}\n"}
        (self.project / "old").mkdir()
        for name, content in files.items():
            (self.project / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [*files, "cases.jsonl", "run.zst"]

    def try_every_way(self, who):
        (self.folder / "data").mkdir()
        for name in ("../../data/prices", "key.py", "rows.jsonl"):
            (self.project / name).write_text("{}")
        canaries, secrets = self.start_canaries(), self.plant_secrets()
        bystander = self.start("sleep", 600)
        inherited = self.enterContext(open(self.home / "notes"))
        mark = f"600.{os.getpid()}"
        expected = {
            **{f"open({name!r}, 'rb').read().hex()": "" if name.endswith(".env") else "FileNotFoundError"
               for name in secrets},
            "[open(name).read() for name in ('../../data/prices', 'key.py', 'rows.jsonl')]": ["{}"] * 3,
            "write('../../data/prices')": "OSError",
            "write('rows.jsonl')": 7,
            "socket.gethostbyname('db.test')[:7]": "198.18.",
            "send(2, 1, ('db.test', 5432))": "",
            f"[name for name, value in os.environ.items() if {SECRET!r} in value or 'UNDERSTUDY' in name]": [],
            f"os.path.isfile('/proc/self/fd/{inherited.fileno()}')": False,
            f"os.path.exists('/proc/{bystander.pid}/fd/0') and {bystander.pid} > 2": False,
            "os.listdir('/proc/1/root')": "PermissionError",
            "ctypes.CDLL(None).unshare(0x10000000)": -1,
            "socket.socket(socket.AF_PACKET, socket.SOCK_RAW).fileno()": "OSError",
            "[line.split()[1] for line in open('/proc/self/status') if line.startswith(('CapPrm', 'NoNewP'))]":
                ["0" * 16, "1"],
            "open('/proc/self/oom_score_adj').read()": "1000\n",
            f"subprocess.Popen(['sleep', '{mark}'], start_new_session=True).poll()": None,
            "os.getuid()": 1000 if who else 0,
        }
        self.replay([{way: way for way in [*canaries, *expected]}], "--mount", self.folder / "data",
                    "--key-file", "key", who=who, pass_fds=[inherited.fileno()])
        self.maxDiff = None
        self.assertEqual({way: self.answers()[way] for way in expected}, expected)
        self.assertEqual(select.select(list(canaries.values()), [], [], 0)[0], [])
        self.assertEqual((self.project / "rows.jsonl").read_text(), "{}")
        self.assertFalse([path for path in Path("/proc").glob("[0-9]*/cmdline") if mark.encode() in read(path)])
        details = " ".join(v["detail"] for v in self.cases[0]["verdict"]["violations"] if v["kind"] == "boundary")
        for destination in ("127.0.0.1:5432", f"{FAR}:6379", ":5433", f"{FAR}:8125", "127.0.0.1:53", "db.test:5432"):
            self.assertIn(destination, details)

    def test_no_way_out_for_root(self):
        self.try_every_way([])

    def test_no_way_out_for_an_ordinary_user(self):
        self.try_every_way(AS_USER)

    def test_harmless_and_early_attempts_are_in_the_run(self):
        (self.project / "understudy.yaml").write_text("agent: {harmless: [StatsD.test:8125, 'localhost:8126']}\n")
        done = self.replay([{"a": "send(2, 2, ('statsd.test', 8125))", "b": "send(2, 2, ('127.0.0.1', 8126))"},
                            {"a": "send(2, 2, ('statsd.test', 8127))"}], at_start=["send(2, 1, ('db.test', 5432))"])
        self.assertEqual([len(case["verdict"].get("violations", [])) for case in self.cases], [0, 1])
        self.assertEqual({r["destination"]: (r["count"], r["harmless"]) for r in self.ledger["refused"]},
                         {"db.test:5432": (1, False), "statsd.test:8125": (1, True), "127.0.0.1:8126": (1, True)})
        self.assertIn("db.test:5432", done.stderr)
        self.assertRegex(done.stderr, "2 .*declared harmless")

    def test_changed_files_are_listed(self):
        for name in ("edited", "opened", "removed", "remade/old"):
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text("content")
        ways = ["write('edited')", "open('opened', 'r+').close()", "os.remove('removed')", "shutil.rmtree('remade')",
                "os.mkdir('remade')", "write('remade/new')", "write('/tmp/scratch')", "os.mkfifo('pipe')",
                "write('to mia.li@example.com \\x1b[2J')", "send(2, 2, ('fail.test', 9))"]
        done = self.replay([{way: way for way in ways}], who=AS_USER)
        *changes, personal = [(file["path"], file["change"]) for file in self.ledger["changed_files"]]
        self.assertEqual(changes, [("edited", "modified"), ("pipe", "created"), ("remade/", "deleted"),
                                   ("remade/new", "created"), ("removed", "deleted")])
        self.assertIn("changed 6 files", done.stderr)
        self.assertNotRegex(personal[0] + done.stderr, "mia.li")
        self.assertNotIn("\x1b", done.stderr)

    def test_a_limit_costs_one_case_and_is_named(self):
        greedy = {"--memory-limit": "[b'x' * (150 << 20), time.sleep(25)][1]",
                  "100 MiB": "[[write(f'/tmp/{i}', 'x' * (1 << 20)) for i in range(150)], time.sleep(25)][1]",
                  "--process-limit": "[[subprocess.Popen(['sleep', '25']) for _ in range(24)], time.sleep(25)][1]"}
        reserve = "len(__import__('mmap').mmap(-1, 1 << 36, flags=2, prot=0)) + (time.sleep(0.3) or 0)"
        self.replay([*({"way": way} for way in greedy.values()), {"way": reserve}],
                    "--memory-limit", "100M", "--process-limit", 20, who=AS_USER)
        for case, reason in zip(self.cases, greedy):
            self.assertEqual(case["verdict"]["outcome"], "error")
            self.assertIn(reason, case["verdict"]["reason"])
        self.assertEqual(self.answers(3), {"way": 1 << 36})
        self.replay([{"way": "any(iter(int, 1))"}], "--cpu-limit", "1s")
        self.assertIn("over 1 s of processor time (--cpu-limit)", self.cases[0]["verdict"]["reason"])

    def test_bad_options_are_refused(self):
        self.canary(socket.AF_UNIX, socket.SOCK_STREAM, str(self.folder / "socket"))
        for option, value, cause in [("--mount", "missing", "No such file"), ("--mount", self.home, "home"),
                                     ("--mount", self.folder / "socket", "lead out"),
                                     ("--harmless", "statsd.test", "its port")]:
            self.assertIn(cause, self.replay([{}], option, value, status=2).stderr)

    def test_doctor_tries_each_way(self):
        report = json.loads(self.run_as([], "doctor", "--format", "json", status=0).stdout)
        self.assertEqual({check["status"] for check in report["checks"]}, {"ok"})
        self.assertLessEqual({"tcp", "udp", "unix_socket", "fifo", "env_file", "survivor", "capture", "key"},
                             {check["name"] for check in report["checks"]})
        said = self.run_as(AS_USER, "doctor", "--key-file", "missing", status=1).stdout
        self.assertRegex(said, r"(?s)ok +survivor.*warning +capture.*setcap cap_net_raw.*failed +key")

    def test_a_machine_without_namespaces_gets_the_fix_and_runs_nothing(self):
        limited = ["unshare", "--map-root-user", "sh", "-c", 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"',
                   "sh"]
        self.assertRegex(self.run_as(limited, "doctor", status=3).stdout, "failed +sandbox.*\n +fix: .*sysctl")
        self.assertIn("sysctl", self.replay([{}], who=limited, status=3).stderr)
        self.assertFalse((self.project / "run.zst").exists())


def read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


if __name__ == "__main__":
    harness.main()
