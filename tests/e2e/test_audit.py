"""Signed runs, with keys that the openssl program makes and signatures that it checks."""
import hashlib
import json
import os
import re
import shutil
import subprocess

import harness
from recordings import PYTHON, Replaying, task
from sinking import Sinking

SAMPLES = harness.ROOT / "tests/core/store"
MAKE_ONE = "openssl genpkey -algorithm ed25519"
# Answers each turn with what it can read of the file that it is given.
READER = """
import http.server, pathlib, sys
class Agent(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        try:
            text = pathlib.Path(sys.argv[1]).read_bytes()
        except OSError:
            text = b""
        self.send_response(500)
        self.end_headers()
        self.wfile.write(b"%d bytes" % len(text))
http.server.HTTPServer(("", 8080), Agent).serve_forever()
"""


class Audit(Replaying, Sinking):
    def setUp(self):
        super().setUp()
        for name in "sign", "other":
            self.shell(f"{MAKE_ONE} -out {name}.pem && openssl pkey -in {name}.pem -pubout -out {name}.pub")
        shutil.copy(SAMPLES / "format-1.jsonl.zst", self.folder / "plain.zst")

    def shell(self, script, status=0):
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def fingerprint(self, name):
        return "sha256:" + self.shell(f"openssl pkey -pubin -in {name} -outform DER | sha256sum")[:64]

    def play(self, *options, reads="sign.pem"):
        self.write("reader.py", READER)
        return self.replay({"a": task("go", "done")}, *options, agent=(PYTHON, "reader.py", reads), status=1)["a"]

    def facts(self, *args, **options):
        [run] = json.loads(self.understudy("report", *args, "--format", "json", **options).stdout)["runs"]
        return run

    def test_a_run_is_signed_beside_its_webhooks_and_the_key_stays_out_of_sight(self):
        os.symlink("sign.pem", self.folder / "link.key")
        case = self.play("--sign", "link.key", "--sign", "stripe=whsec_hush")
        self.assertEqual(case["turns"][0]["response"]["body"], "0 bytes")
        self.assertIn('--sign stripe="${SECRET_1?}"', case["verdict"]["command"])
        self.assertNotRegex(self.printed + harness.fixture_text(self.folder / "run.zst"), "link.key|hush")
        signer = self.fingerprint("sign.pub")
        self.assertIn(f"signed by {signer}, which was not checked", self.understudy("verify", "run.zst").stdout)
        self.assertIn(f"signed by {signer}, a trusted key",
                      self.understudy("verify", "run.zst", "--key", "other.pub", "--key", "sign.pub").stdout)
        self.assertRegex(self.understudy("verify", "run.zst", "--key", "other.pub", status=1).stdout,
                         f"not trusted.*{signer}")
        self.assertRegex(self.understudy("verify", "run.zst", "--provenance").stdout, "written by +replay")

    def test_a_configured_key_is_found_beside_the_configuration_and_a_flag_replaces_it(self):
        (self.folder / "settings").mkdir()
        shutil.move(self.folder / "sign.pem", self.folder / "settings")
        self.write("settings/c.yaml", "agent: {sign: [sign.pem, stripe=whsec_test]}")
        self.play("-c", "settings/c.yaml", reads="none")
        self.understudy("verify", "run.zst", "--key", "sign.pub")
        case = self.play("-c", "settings/c.yaml", "--sign", "other.pem", reads="other.pub")
        self.assertEqual(case["turns"][0]["response"]["body"], "113 bytes")
        self.understudy("verify", "run.zst", "--key", "other.pub")

    def test_a_report_names_the_bytes_that_it_read_and_what_made_them(self):
        self.play("--sign", "sign.pem", "--label", "kb=v1", "--label", "team=a")
        first = (self.folder / "run.zst").read_bytes()
        facts = self.facts("-", "--key", "sign.pub", input=first, text=False)
        self.assertEqual(facts, facts | {
            "sha256": hashlib.sha256(first).hexdigest(), "is_intact": True, "signer": self.fingerprint("sign.pub"),
            "is_signer_trusted": True, "is_redacted": False, "is_shadow": False, "written_by": "replay"})
        self.assertIn({"role": "input", "name": "cases.jsonl", "sha256": self.shell("sha256sum cases.jsonl")[:64]},
                      facts["files"])
        self.assertFalse(self.facts("run.zst")["is_signer_trusted"])
        self.assertIn("no --key names", self.facts("run.zst", "--key", "other.pub")["problem"])
        self.assertIn("no --key names", self.understudy("report", "run.zst", "--key", "other.pub", "--allow-raw",
                                                        "--gate", "offline", status=1).stdout)

        self.understudy("copy", "run.zst", "-o", "copy.zst")
        self.assertEqual(self.facts("copy.zst")["written_by"], "copy")
        self.play("--label", "kb=v2", "--label", "team=a")
        joined = self.facts(self.write("joined.zst", first + (self.folder / "run.zst").read_bytes()))
        self.assertEqual((joined["labels"], joined["signer"]), ([{"name": "team", "value": "a"}], ""))

    def test_openssl_agrees_when_used_as_the_manual_says(self):
        script = re.findall(r"```sh\n(.*?)```", (harness.ROOT / "docs/audit.md").read_text(), re.DOTALL)[-1]
        self.understudy("copy", "plain.zst", "--sign", "sign.pem", "-o", "run.jsonl.zst")
        self.assertIn("Verified Successfully", self.shell(script))
        self.shell("cp other.pub sign.pub")
        self.shell(script, status=1)

    def test_a_signed_file_of_format_1_stays_trusted(self):
        self.understudy("verify", SAMPLES / "signed-1.jsonl.zst", "--key", SAMPLES / "signed-1.pub")
        self.assertIn("3fb702", self.understudy("show", SAMPLES / "signed-1.jsonl.zst", "3fb").stdout)

    def test_a_copy_does_not_inherit_a_signature(self):
        self.understudy("copy", SAMPLES / "signed-1.jsonl.zst", "-o", "copy.zst")
        done = self.understudy("verify", "copy.zst", "--key", SAMPLES / "signed-1.pub", status=1)
        self.assertIn("it is not signed", done.stdout)

    def test_the_sink_and_capture_sign_too(self):
        self.serve("--listen", "127.0.0.1:0", "--sign", "sign.pem")
        self.curl("POST", "/refunds", {"amount": 40}, "-H", "host: shop.test")
        self.stop()
        self.understudy("verify", "out.zst", "--key", "sign.pub")
        exchange = {"startedDateTime": "2026-01-01T00:00:00Z", "time": 1,
                    "request": {"method": "GET", "url": "http://agent.test:8080/", "headers": []},
                    "response": {"status": 204, "headers": [], "content": {}}}
        self.write("one.har", {"log": {"entries": [exchange]}})
        self.understudy("capture", "-r", "one.har", "--port", 8080, "--sign", "sign.pem", "-o", "captured.zst")
        self.understudy("verify", "captured.zst", "--key", "sign.pub")

    def test_keys_are_read_as_people_save_them(self):
        def saved(*names):
            return "\ufeff" + "\n".join((self.folder / name).read_text() for name in names).replace("\n", "\r\n")
        self.write("team.pub", saved("other.pub", "sign.pub"))
        self.understudy("copy", "plain.zst", "--sign", "/dev/stdin", "-o", "copy.zst", input=saved("sign.pem"))
        self.understudy("verify", "copy.zst", "--key", "team.pub")

    def test_a_wrong_key_is_refused_with_the_way_to_make_one(self):
        self.shell(f"{MAKE_ONE} -aes256 -pass pass:x -out locked.pem; openssl genpkey -algorithm x25519 -out x.pem;"
                   "openssl pkey -in x.pem -pubout -out x.pub; cat sign.pub x.pub > mixed.pub; : > empty")
        for key, cause in [("locked.pem", "is encrypted"), ("x.pem", "not an Ed25519"), ("sign.pub", "is a public key"),
                           ("empty", "not an Ed25519"), ("/dev/zero", "too large"), ("whsec_hush", "No such file")]:
            said = self.understudy("copy", "plain.zst", "--sign", key, "-o", "copy.zst", status=2).stderr
            self.assertRegex(said, f"{cause}.*\n.*{MAKE_ONE}")
            self.assertNotIn("hush", said)
            self.assertFalse((self.folder / "copy.zst").exists())
        for key, cause in [("sign.pem", "is a private key"), ("mixed.pub", "not an Ed"), ("empty", "not an Ed")]:
            said = self.understudy("verify", "plain.zst", "--key", key, status=2).stderr
            self.assertRegex(said, f"{cause}.*\n.*-pubout")

    def test_a_slip_neither_shows_a_secret_nor_costs_the_key(self):
        key = (self.folder / "sign.pem").read_text()
        for values in ["whsec_hush"], ["/hush+Q=="], ["hushQ=="], [key], ["sign.pem", "other.pem"]:
            said = self.understudy("replay", "plain.zst", "--port", 8080, *(f"--sign={value}" for value in values),
                                   "-o", "run.zst", "--", "true", status=2).stderr
            self.assertIn("SCHEME=SECRET", said)
            self.assertNotRegex(said, "hush|PRIVATE")
        self.understudy("copy", "plain.zst", "--sign", "sign.pem", "--force", "-o", "sign.pem", status=2)
        self.assertEqual((self.folder / "sign.pem").read_text(), key)


if __name__ == "__main__":
    harness.main()
