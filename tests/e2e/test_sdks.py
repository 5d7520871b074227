"""Agents on real SDKs, with their URLs unmodified, are captured live and replayed."""
import json
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import harness
from recordings import PYTHON, calls_of, result_of

# In this test's own namespaces, these lead to sdks/programs/world.mjs on loopback.
HOSTS = ["api.openai.com", "shop.openai.azure.com", "api.anthropic.com", "api.stripe.com", "tools.test",
         "generativelanguage.googleapis.com", "bedrock-runtime.us-east-1.amazonaws.com"]
KEYS = {name: "sk_test_madeUpForThisTest0123456789" for name in
        ["OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "STRIPE_SECRET_KEY"]}
ADDRESS = "ana.rossi@mail.test"


def ask(task):
    body = json.dumps({"task": task, "message": f"Please refund my order, and write to {ADDRESS}"}).encode()
    request = urllib.request.Request("http://127.0.0.1:8080/run", body, {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)["result"]


def by_task(path):
    return {json.loads(case["turns"][0]["request"]["body"])["task"]: case
            for case in harness.read_cases(path) if case["turns"][0].get("request")}


def kinds_in(case):
    return [call["kind"] for call in calls_of(case)]


class Sdks(harness.Scratch):
    parent = harness.SDKS

    def setUp(self):
        super().setUp()
        self.env = {"PATH": self.env["PATH"], "UNDERSTUDY_KEY": self.env["UNDERSTUDY_KEY"], **KEYS}
        shutil.copytree(Path(__file__).parent / "sdks/programs", self.folder, dirs_exist_ok=True)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=world.test", "-addext", "subjectAltName=DNS:" + ",DNS:".join(HOSTS),
                        "-keyout", "key.pem", "-out", "certificate.pem"],
                       cwd=self.folder, check=True, capture_output=True)
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(HOSTS)}\n")
        subprocess.run(["mount", "--bind", self.folder / "hosts", "/etc/hosts"], check=True)
        self.addCleanup(subprocess.run, ["umount", "/etc/hosts"])

    def capture(self, agent, tasks):
        self.agent = agent
        world = self.start("node", "world.mjs")
        harness.wait_for_port(443)
        (self.folder / "keys.log").touch()
        capture = self.start(harness.PROGRAM, "capture", "-i", "lo", "--port", 8080, "--keylog", "keys.log",
                             "-o", "cases.zst", stderr=subprocess.PIPE, text=True)
        self.assertIn("capturing", capture.stderr.readline())
        trust = {name: "certificate.pem" for name in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE"]}
        production = self.start(*agent, stderr=subprocess.DEVNULL, env={
            **self.env, **trust, "SSLKEYLOGFILE": "keys.log", "NODE_OPTIONS": "--tls-keylog=keys.log"})
        harness.wait_for_port(8080)
        self.assertEqual({task: ask(task) for task in tasks}, dict.fromkeys(tasks, 40))
        capture.send_signal(signal.SIGINT)
        account = capture.communicate(timeout=60)[1]
        self.assertEqual(capture.returncode, 0, account)
        for process in (production, world):
            process.kill()
            process.wait()
        for secret in (ADDRESS, KEYS["STRIPE_SECRET_KEY"]):
            self.assertNotIn(secret, harness.fixture_text(self.folder / "cases.zst"))
        cases = by_task(self.folder / "cases.zst")
        self.assertCountEqual(cases, tasks, account)
        return cases

    def replay(self, setting, outcome, amount):
        printed = self.understudy("replay", "cases.zst", "--port", 8080, "--quiet-time", "50ms", "--env", setting,
                                  "--force", "-o", "run.zst", "--", *self.agent, status=int(outcome != "same")).stdout
        cases = by_task(self.folder / "run.zst")
        self.assertEqual({task: (case["verdict"]["outcome"], result_of(case)) for task, case in cases.items()},
                         dict.fromkeys(self.recorded, (outcome, amount)), printed)
        return printed

    def test_the_official_packages(self):
        models = ["chat", "stream", "azure", "responses", "anthropic"]
        self.recorded = self.capture(["node", "agent.mjs"], [*models, "mcp", "session", "stdio"])
        for task in models:
            self.assertEqual(kinds_in(self.recorded[task]), ["model", "write"], task)
        self.assertEqual(kinds_in(self.recorded["mcp"]), ["read", "model", "write"])
        self.assertEqual(kinds_in(self.recorded["session"]).count("write"), 1)
        self.assertIn("ACTION     refund  POST tools.test/mcp", self.understudy("show", "cases.zst").stdout)
        listed = self.understudy("ls", "cases.zst", "--tool", "look_up").stdout
        self.assertEqual([task for task, case in self.recorded.items() if case["id"][:8] in listed], ["mcp"])

        self.replay("TIDIED=1", "same", 40)
        printed = self.replay("FACTOR=10", "changed", 400)
        self.assertEqual(printed.count("  refund  amount: 40 → 400"), 2, printed)
        self.assertIn("refund  amount: 40 → 400", self.understudy("show", "run.zst").stdout)

    def test_httpx_and_curl(self):
        models = ["gemini", "converse", "invoke"]
        self.recorded = self.capture([PYTHON, "agent.py"], [*models, "graphql", "curl"])
        for task in models:
            self.assertEqual(kinds_in(self.recorded[task]), ["model", "write"], task)
        self.replay("TIDIED=1", "same", 40)
        self.assertIn("Refund  variables.amount: 40 → 400", self.replay("FACTOR=10", "changed", 400))


if __name__ == "__main__":
    harness.main()
