"""What every end-to-end test shares: the program, a scratch folder, and a network of its own."""
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("UNDERSTUDY", ROOT / "build/understudy"))
SDKS = Path(PROGRAM).parent / "sdks"  # where ctest installs the packages of sdks/package.json


def main():
    """Runs the calling file's tests in new user, network and mount namespaces, which have only loopback."""
    if "UNDERSTUDY_TEST_NETWORK" not in os.environ:
        command = ["unshare", "--map-root-user", "--net", "--mount", sys.executable, "-B", *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "UNDERSTUDY_TEST_NETWORK": "1"})
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    unittest.main()


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


def wait_for_port(port, host="127.0.0.1"):
    def listening():
        try:
            socket.create_connection((host, port), 1).close()
            return True
        except OSError:
            return False

    wait_until(listening, f"port {port}")


def fixture_text(path):
    return subprocess.run(["zstd", "-dcq", path], check=True, stdout=subprocess.PIPE).stdout.decode()


def read_records(path):
    return [json.loads(line) for line in fixture_text(path).split("\n") if line]


def read_cases(path):
    return [record for record in read_records(path) if record["type"] == "case"]


class Scratch(unittest.TestCase):
    """A test that works in a folder of its own, with a key of its own."""

    parent = None  # of that folder. With harness.SDKS, Node finds the SDKs above it, in the sandbox too

    def setUp(self):
        assert "UNDERSTUDY_TEST_NETWORK" in os.environ, "run this file itself, so that it gets a network of its own"
        assert not self.parent or self.parent.is_dir(), f"first run: tests/e2e/sdks/install.sh {SDKS}"
        folder = tempfile.TemporaryDirectory(prefix="understudy-test-", dir=self.parent)
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = {**os.environ, "UNDERSTUDY_KEY": "a key for the tests alone", "NO_COLOR": "1"}

    def understudy(self, *args, status=0, **options):
        """Runs the program to its end, and checks its exit status."""
        options = {"cwd": self.folder, "env": self.env, "timeout": 120, "text": True, **options}
        done = subprocess.run([PROGRAM, *map(str, args)], capture_output=True, **options)
        self.assertEqual(done.returncode, status, f"{done.stdout}{done.stderr}")
        return done

    def start(self, *command, **options):
        """Starts a process that is killed, if it still runs, when the test ends."""
        process = subprocess.Popen([*map(str, command)], **{"cwd": self.folder, "env": self.env, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process
