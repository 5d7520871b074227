"""What is installed: the .deb and its main job, the man page, completion, and the deployment examples.

These use no network and need a real second user, so they run outside the harness's namespaces.
"""
import json
import os
import pty
import re
import select
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

from harness import PROGRAM, ROOT, wait_until
from test_capture import AGENT, EMAIL, Pcap

RELEASE = ROOT / "build/release"
PACKAGING = ROOT / "packaging"
NOBODY = 65534

CANDIDATE = """
import sys, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        urllib.request.urlopen("http://any.test/" + sys.argv[1], b"").read()
        self.send_response(200)
        self.end_headers()

HTTPServer(("", 8080), Agent).serve_forever()
"""


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="understudy-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_to_end(self, *command, status=0, **options):
        done = subprocess.run([*map(str, command)], cwd=self.folder, capture_output=True, text=True, timeout=200,
                              **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def save_printed(self, name, *args):
        (self.folder / name).write_text(self.run_to_end(PROGRAM, *args).stdout)


@unittest.skipUnless((RELEASE / "printed/understudy.1").exists(), "first run: ./dev build")
class Installed(InFolder):
    def test_cmake_installs_under_the_prefix_alone(self):
        self.run_to_end("cmake", "--install", RELEASE, "--prefix", "/opt/u", env={**os.environ, "DESTDIR": "root"})
        self.assertEqual(os.listdir(self.folder / "root"), ["opt"])
        for name in ["bin/understudy", "share/man/man1/understudy.1", "share/zsh/site-functions/_understudy",
                     "share/bash-completion/completions/understudy", "share/doc/understudy/docs/install.md"]:
            self.assertTrue((self.folder / "root/opt/u" / name).is_file(), name)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "a .deb takes dpkg-dev")
    def test_the_deb_does_the_main_job_for_an_ordinary_user(self):
        self.run_to_end("cpack", "--config", RELEASE / "CPackConfig.cmake", "-B", "package")
        [deb] = self.folder.glob("package/*.deb")
        self.run_to_end("dpkg-deb", "--raw-extract", deb, "root")
        root, project = self.folder / "root", self.folder / "home/project"
        self.assertRegex((root / "DEBIAN/control").read_text(), r"Depends: .*libpcap")
        self.assertEqual(sorted(f"/{path.relative_to(root)}" for path in root.glob("etc/**/*") if path.is_file()),
                         (root / "DEBIAN/conffiles").read_text().split())

        project.mkdir(parents=True)
        pcap = Pcap()
        pcap.turn(EMAIL, pcap.refund)
        (project / "traffic.pcap").write_bytes(pcap.bytes())
        (project / "agent.py").write_text(CANDIDATE)
        user = {"env": {"PATH": f"{root}/usr/bin:/usr/bin", "HOME": str(project.parent)}}
        if os.geteuid() == 0:
            user.update(user=NOBODY, group=NOBODY, extra_groups=[])
            self.run_to_end("chown", "-R", f"{NOBODY}:{NOBODY}", self.folder)
        self.folder = project

        def understudy(line, status=0):
            return self.run_to_end("understudy", *line.split(), status=status, **user).stdout

        understudy(f"capture -r traffic.pcap --port {AGENT} -c {root}/etc/understudy/understudy.yaml -o cases/")
        self.assertNotIn(EMAIL, understudy("show cases/ --format json"))
        understudy(f"replay cases/ --port {AGENT} -o same/ -- python3 agent.py refunds")
        understudy(f"replay cases/ --port {AGENT} --quiet-time 50ms -o changed/ -- python3 agent.py gifts", 1)
        self.assertEqual(json.loads(understudy("report same/ --format json"))["changes"], [])
        self.assertIn("/gifts", understudy("report changed/"))


class Manual(InFolder):
    def test_the_man_page_is_sound_and_has_every_option(self):
        self.save_printed("understudy.1", "help", "--man")
        self.run_to_end("mandoc", "-Tlint", "-Wwarning", "understudy.1")
        page = re.sub(".\b", "", self.run_to_end("mandoc", "-Tutf8", "understudy.1").stdout)
        reference = self.run_to_end(PROGRAM, "help", "--markdown").stdout
        synopses = {cell.replace("\\|", "|") for cell in re.findall(r"^\| `(-.*?)` \|", reference, re.MULTILINE)}
        self.assertIn("-H, --header 'NAME: VALUE'", synopses)
        self.assertEqual([synopsis for synopsis in synopses if synopsis not in page], [])


class Completion(InFolder):
    """Types into real shells, through a terminal."""

    COMPLETED = {
        "capt": "capture",
        "help repo": "help report",
        "capture --no-red": "capture --no-redact",
        "capture -i an": "capture -i any",
        "capture --interface=an": "capture --interface=any",
        "capture -r traf": r"capture -r traffic\ today.pcap",
        "capture --port traf": "capture --port traf",
        "report --format ju": "report --format junit",
        "report --gate=sha": "report --gate=shadow",
        "report --force traf": r"report --force traffic\ today.pcap",
        "pick -o t": "pick -o tests/",
        "replay --model-key-env SHOP_K": "replay --model-key-env SHOP_KEY",
        "replay -- own-a": "replay -- own-agent",
        "replay -- cat traf": r"replay -- cat traffic\ today.pcap",
        "completion z": "completion zsh",
    }

    def check_shell(self, command, setup):
        (self.folder / "traffic today.pcap").touch()
        (self.folder / "tests").mkdir()
        (self.folder / "tests/own-agent").touch(0o755)
        ours, theirs = pty.openpty()
        env = {"PATH": f"{self.folder}/tests:/usr/bin:/bin", "HOME": str(self.folder), "TERM": "dumb", "SHOP_KEY": "x"}
        shell = subprocess.Popen(["setsid", "--ctty", *command], cwd=self.folder, env=env, stdin=theirs, stdout=theirs,
                                 stderr=theirs)
        for cleanup in [(os.close, ours), (os.close, theirs), (shell.wait,), (shell.kill,)]:
            self.addCleanup(*cleanup)

        def answer_to(keys):
            os.write(ours, keys.encode())
            shown = b""
            while not (line := re.search(rb"<<(.*)>>", shown)):
                self.assertTrue(select.select([ours], [], [], 60)[0], shown)
                shown += os.read(ours, 4096)
            return line[1].decode()

        # Ctrl-T shows the line as it stands, and clears it.
        answer_to(f"{setup}; echo '<''<ready>''>'\n")
        for typed, wanted in self.COMPLETED.items():
            self.assertEqual(answer_to(f"understudy {typed}\t\x14").strip(), f"understudy {wanted}")

    def test_bash(self):
        self.save_printed("script", "completion", "bash")
        self.check_shell(["bash", "--norc"], r"""source ./script; show() { echo "<""<$READLINE_LINE>"">"; """
                         r"""READLINE_LINE=; }; bind -x '"\C-t": show'""")

    def test_zsh(self):
        self.save_printed("_understudy", "completion", "zsh")
        self.check_shell(["zsh", "-f"], r"""fpath+=$PWD; autoload compinit; compinit -u -D; """
                         r"""show() { print -r "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey '^T' show""")

    def test_another_shell(self):
        self.assertIn("bash or zsh", self.run_to_end(PROGRAM, "completion", "fish", status=2).stderr)


def pod_of(name):
    return yaml.safe_load((PACKAGING / "kubernetes" / name).read_text())["spec"]["template"]["spec"]


def command_lines():
    """The words after `understudy`, wherever a packaged file or its manual runs it."""
    defaults = (PACKAGING / "etc/default/understudy").read_text()
    for unit in PACKAGING.glob("systemd/*"):
        line, variable = re.search(r"^ExecStart=understudy (.*) \$(\w+)$", unit.read_text(), re.MULTILINE).groups()
        for options in re.findall(rf'^#?{variable}="(.*)"', defaults, re.MULTILINE):
            yield f"{line} {options}".split()
    yield pod_of("capture-sidecar.yaml")["initContainers"][0]["args"]
    yield pod_of("join.yaml")["containers"][0]["args"]
    yield pod_of("replay-workers.yaml")["containers"][0]["args"]
    for path in [PACKAGING / "github/understudy.yml", ROOT / "docs/install.md", ROOT / "docs/deploy.md"]:
        text = path.read_text().replace("\\\n", "")
        start = r"^(?: +run: |sudo | +|)understudy |^docker run .*? (?:understudy:\S+|your-agent:\S+ understudy) "
        for line in re.findall(rf"(?:{start})([a-z]+(?: [^>|#\n]*)?)(?:$|[>|#])", text, re.MULTILINE):
            if path.suffix != ".md" or "-" in line:
                yield shlex.split(line)


class Examples(InFolder):
    def test_every_command_line_parses(self):
        lines = list(command_lines())
        self.assertGreaterEqual(len(lines), 14)
        for words in lines:
            # The parser stops at the first mistake, so reaching this one shows that there was no other.
            own = words[:words.index("--")] if "--" in words else words
            refusal = self.run_to_end(PROGRAM, *own, "--the-end", status=2).stderr
            self.assertIn("has no option --the-end", refusal, words)

    def test_the_settings_are_valid_with_their_examples_turned_on(self):
        text = (PACKAGING / "etc/understudy/understudy.yaml").read_text()
        (self.folder / "understudy.yaml").write_text(re.sub(r"#(?=\w)", "", text))
        self.run_to_end(PROGRAM, "redact", input="", env={"UNDERSTUDY_KEY": "a key for the tests alone"})

    def test_cases_pass_from_the_sidecars_through_the_join_to_the_workers(self):
        sidecar = pod_of("capture-sidecar.yaml")["initContainers"][0]["args"]
        join, worker = (pod_of(name)["containers"][0]["args"] for name in ("join.yaml", "replay-workers.yaml"))
        self.assertIn(f"--output={join[1]}", sidecar)
        self.assertIn(f"--output={worker[1]}", join)

    def test_the_sidecar_has_nothing_that_could_stop_the_pod(self):
        pod = pod_of("capture-sidecar.yaml")
        [sidecar] = pod["initContainers"]
        self.assertEqual([key for key in sidecar if key.endswith("Probe")], [])
        self.assertEqual(sidecar["command"][0], "keep-running")
        self.assertEqual(sidecar["securityContext"]["capabilities"], {"drop": ["ALL"], "add": ["NET_RAW"]})
        for volume in pod["volumes"]:
            self.assertTrue(volume.get("emptyDir") == {} or volume["secret"]["optional"], volume)

    def test_keep_running_outlasts_failures_and_passes_signals_on(self):
        script = """echo start >>log; [ $(wc -l <log) -lt 3 ] && exit 2
                    trap 'echo reload >>log' HUP; trap 'sleep 0.1; echo end >>log; exit 7' TERM
                    echo ready >>log; while sleep 0.02; do :; done"""
        log = self.folder / "log"
        log.touch()
        with subprocess.Popen([PACKAGING / "docker/keep-running.sh", "sh", "-c", script], cwd=self.folder,
                              env={**os.environ, "PAUSE_SECONDS": "0"}, stderr=subprocess.DEVNULL) as keeper:
            try:
                wait_until(lambda: "ready" in log.read_text(), "the third start")
                keeper.send_signal(signal.SIGHUP)
                wait_until(lambda: "reload" in log.read_text(), "the reload")
            finally:
                keeper.terminate()
        self.assertEqual((keeper.returncode, log.read_text().split()), (7, ["start"] * 3 + ["ready", "reload", "end"]))


if __name__ == "__main__":
    unittest.main()
